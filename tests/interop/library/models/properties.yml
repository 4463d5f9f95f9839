version: 2
sources:
  - name: desk
    tables:
      - name: members
        columns:
          - name: email
            description: Where reminders go.
            config: {tags: [pii]}
            data_tests: [not_null]
      - name: loans
        identifier: loans_v2
groups:
  - name: finance
    owner: {email: finance@example.com}
models:
  - name: fines
    description: One row for each loan.
    config: {group: finance}
    columns:
      - name: member_id
        data_tests:
          - relationships:
              arguments: {to: "ref('members')", field: id}
          - unique:
              config: {severity: warn}
exposures:
  - name: arrears
    type: dashboard
    owner: {name: Head librarian}
    depends_on: ["ref('debtors')"]
