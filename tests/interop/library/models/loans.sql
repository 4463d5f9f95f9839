select * from {{ source('desk', 'loans') }}
