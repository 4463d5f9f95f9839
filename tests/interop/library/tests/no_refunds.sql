select * from {{ ref('fines') }} where fine < 0
