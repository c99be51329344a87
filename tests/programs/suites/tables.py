# needs: pandas

# file: test_lab.py
import pandas as pd
import pytest
import lab

@pytest.fixture
def sales():
    days = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-02-01"])
    return pd.DataFrame({"shop": ["a", "b", "a"], "sold": [1, 2, 3], "day": days})

def test_totals(sales):
    expected = pd.Series([4, 2], pd.Index(["a", "b"], name="shop"), name="sold")
    pd.testing.assert_series_equal(lab.totals(sales), expected)

def test_the_argument_is_left_alone(sales):
    before = sales.copy()
    result = lab.with_month(sales)
    assert sales.equals(before) and result["month"].tolist() == [1, 1, 2]

def test_best(sales):
    assert lab.best(sales) == "a"

# reference
def totals(sales):
    return sales.groupby("shop")["sold"].sum()
def with_month(sales):
    return sales.assign(month=sales["day"].dt.month)
def best(sales):
    return totals(sales).idxmax()

# changed: pivots
def totals(sales):
    return sales.pivot_table("sold", "shop", aggfunc="sum")["sold"]
def with_month(sales):
    result = sales.copy()
    result["month"] = [day.month for day in result.day]
    return result

# changed: mutates
def totals(sales):
    return sales.groupby("shop")["sold"].mean()
def with_month(sales):
    sales["month"] = sales["day"].dt.month
    return sales
