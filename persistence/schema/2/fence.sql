-- A process of the format-1 release that is still running would add entries without what format 2 keeps of them.
-- It names this column in every commit, so with another name its commits fail, and nothing half-known is written.
ALTER TABLE head RENAME COLUMN run TO last_run;
