import httpx
import pytest

LEADS = "analytics.marketing.leads"


@pytest.fixture(scope="module", autouse=True)
def story(company):
    company.follow("05-sensitive-field.md")


def places(answer, finding):
    found = (each["asset"] for each in answer["findings"] if each["finding"] == finding)
    return [(each["region"], each["name"], each.get("column")) for each in found]


def test_every_place_that_the_address_reaches(company):
    answer = company.json("tags", "pii")
    abroad = [("us", LEADS, "email"), ("us", "GET /leads", None)]
    assert answer["complete"] and len(answer["regions"]) == 3
    assert places(answer, "copy") == [("eu", "dw.newsletter", "address"), *abroad]
    assert places(answer, "filter") == [("eu", "dw.staff_accounts", None)]
    assert places(answer, "stopped") == [("eu", "dw.customers", "email_hash")]
    assert places(answer, "crossing") == abroad[:1]
    assert places(answer, "underclassed") == places(answer, "out_of_region") == abroad
    for each in (it for it in answer["findings"] if it["finding"] != "source"):
        assert each["path"][0]["source"]["column"] == "email"
        assert each["path"][-1]["target"]["name"] == each["asset"]["name"]
    url = f"http://{company.mesh.aggregator.http}/v1/tags/trace?tag=pii"
    assert httpx.get(url, trust_env=False).json()["findings"] == answer["findings"]


def test_the_tag_goes_into_an_endpoint_and_on_to_its_caller(company):
    assert company.run("annotate", "shop.orders", "--column", "status", "--tag", "secret").exit_code == 0
    copies = places(company.json("tags", "secret", "--only", "copy"), "copy")
    assert {("eu", "GET /orders/{id}", None), ("us", "order lookup", None)} <= set(copies)


def test_violations_fail_until_they_are_mended(company):
    assert company.json("tags", "pii", "--violations", status=1)["counts"]["out_of_region"] == 2
    assert company.run("tags", "pii", "--violations", "--only", "stopped").exit_code == 1
    assert company.run("annotate", LEADS, "--block", "--for-tag", "pii").exit_code == 0
    assert company.json("tags", "pii", "--violations")["counts"] == {"underclassed": 0, "out_of_region": 0}
