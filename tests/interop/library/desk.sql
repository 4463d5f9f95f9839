CREATE SCHEMA desk;
CREATE TABLE desk.members (id INT, email TEXT, home STRUCT(town TEXT, street TEXT), changed_at TIMESTAMP);
CREATE TABLE desk.loans_v2 (id INT, member_id INT, branch TEXT, out_on DATE, back_on DATE);
INSERT INTO desk.members VALUES (1, 'A@example.com', {'town': 'Ely', 'street': 'Fore Hill'}, '2025-01-01');
INSERT INTO desk.loans_v2 VALUES (1, 1, 'n', '2025-02-01', '2025-02-20'), (2, 1, 's', '2025-03-01', '2025-03-04');
