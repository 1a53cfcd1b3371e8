def init_worker(parent_rate, parent_sales):
    global RATE, sales
    RATE = parent_rate
    sales = parent_sales


def weight(amount):
    return amount * RATE


def total(region):
    return sum(weight(amount) for where, amount in sales if where == region)
