-- What administrators have erased: the record of each act, and the hashes that keep the content out.
CREATE TABLE redactions (
    number {{.Integer}} PRIMARY KEY,
    act    text NOT NULL,
    ban    text NOT NULL
);
