{{ config(materialized='table', alias='who_owes') }}
select md5(m.email) as member, m.town, sum(f.fine) as owed
from {{ ref('members') }} as m
join {{ ref('fines') }} as f on f.member_id = m.id
group by 1, 2
