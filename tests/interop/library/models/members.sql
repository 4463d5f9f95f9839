select m.id, lower(m.email) as email, m.home.town as town
from {{ source('desk', 'members') }} as m
