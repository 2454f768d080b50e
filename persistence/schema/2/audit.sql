-- The audit log names the operation, the person behind a client, and the values that changed (JSON).
ALTER TABLE acts ADD COLUMN action text NOT NULL DEFAULT '';
ALTER TABLE acts ADD COLUMN person text NOT NULL DEFAULT '';
ALTER TABLE acts ADD COLUMN changes text;
