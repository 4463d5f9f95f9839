library:
  target: local
  outputs:
    local:
      type: duckdb
      path: "{{ env_var('LIBRARY_FILE', 'library.duckdb') }}"
      schema: shelf
