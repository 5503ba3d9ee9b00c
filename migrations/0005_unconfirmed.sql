-- Set while a deleted agent is back on the word of someone who showed only its public key.
ALTER TABLE agents ADD COLUMN unconfirmed boolean NOT NULL DEFAULT false;
