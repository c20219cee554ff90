import pytest

from apex_tf.serving.server.origins import check_origin
from apex_tf.serving.server.refusal import Refusal


@pytest.mark.parametrize(
    ("host", "origin", "on_loopback"),
    [
        ("localhost:8501", None, True),
        ("[::1]:8501", "http://[::1]:8501", True),
        ("apex.internal:8501", None, False),
        ("shop.example", "https://shop.example", False),
        ("127.0.0.1:8501", "https://shop.example", True),  # Behind a proxy that rewrites Host.
    ],
)
def test_programs_and_the_server_s_own_pages_pass(host, origin, on_loopback):
    assert check_origin(host, origin, on_loopback, ["Shop.example"]) is None


@pytest.mark.parametrize(
    ("host", "origin", "on_loopback"),
    [
        ("other.example:8501", None, True),
        ("localhost.other.example", None, True),
        ("other.example:8501", "http://other.example:8501", False),
        ("localhost:8501", "http://localhost:3000", True),
        ("localhost:8501", "null", True),
        ("[", None, True),
    ],
)
def test_a_rebound_name_and_another_site_s_page_are_refused(host, origin, on_loopback):
    with pytest.raises(Refusal):
        check_origin(host, origin, on_loopback, ["Shop.example"])
