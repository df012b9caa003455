"""Reads a loan's terms as JSON, and writes its monthly payment and total interest."""

import json
import sys
from decimal import ROUND_HALF_UP, Decimal


def cents(amount):
    return float(amount.quantize(Decimal("0.01"), ROUND_HALF_UP))


loan = json.load(sys.stdin, parse_float=Decimal, parse_int=Decimal)
principal, months = loan["principal"], loan["months"]
rate = loan["annual_rate_percent"] / 1200
if rate:
    payment = principal * rate / (1 - (1 + rate) ** -months)
    interest = payment * months - principal
else:
    payment, interest = principal / months, Decimal(0)
print(json.dumps({"monthly_payment": cents(payment), "total_interest": cents(interest)}))
