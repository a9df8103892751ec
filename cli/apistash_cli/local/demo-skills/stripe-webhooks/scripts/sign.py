"""Prints a Stripe-Signature header for a saved event: sign.py TEST_SECRET FILE."""

import hmac
import sys
import time
from pathlib import Path

secret, now = sys.argv[1].encode(), int(time.time())
signed = f"{now}.".encode() + Path(sys.argv[2]).read_bytes()
print(f"t={now},v1={hmac.new(secret, signed, 'sha256').hexdigest()}")
