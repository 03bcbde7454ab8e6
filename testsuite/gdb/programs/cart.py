import os
import threading


def pay():
    os.abort()


def checkout(order):
    many = list(range(10**6))
    pay()
    return many


threading.Thread(target=threading.Event().wait, daemon=True).start()
cart = {"items": [{"sku": "A-1", "count": 2}]}
cart["self"] = cart
checkout(cart)
