"""What pages, the API and sockets share: errors as answers, versions, revocation, pacing."""
