{{ config(materialized='ephemeral') }}
select id, member_id, branch, back_on - out_on as days from {{ ref('loans') }}
