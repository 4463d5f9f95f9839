{{ config(materialized='table') }}
select email, dbt_valid_from as since from {{ ref('member_history') }} where dbt_valid_to is null
