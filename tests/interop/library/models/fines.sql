{{ config(materialized='incremental', unique_key='id', tags=['money'], meta={'owner': 'accounts'}) }}
select l.id, l.member_id, greatest(l.days - 14, 0) * b.daily_fine as fine
from {{ ref('loan_days') }} as l
join {{ ref('branches') }} as b using (branch)
{% if is_incremental() %}
where l.id > (select max(id) from {{ this }})
{% endif %}
