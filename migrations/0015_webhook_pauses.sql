-- Until when a webhook has asked, by Retry-After, to be left alone.
ALTER TABLE webhooks ADD paused_until timestamptz;
