"""Whether a proposed change breaks a consumer."""
