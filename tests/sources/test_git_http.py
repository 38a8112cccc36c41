"""Fetching from git http-backend: credentials, TLS, proxies, redirects and bad links."""
import socket

import pytest

from support.git_http import basic
from support.git_ssh import is_listening
from support.host import free_port, halt, spawn, wait_until
from support.observe import file_stamps


@pytest.mark.parametrize("old_protocol", [False, True])
def test_commits_and_a_force_push_arrive_over_tls(site, https, old_protocol):
    https.old_protocol = old_protocol
    site.repo.commit({f"other/{number}": f"{number ** 9}\n" * 99 for number in range(200)})
    first = site.arrives(1)
    site.arrives(2)
    site.repo.git("reset", "--hard", first)
    site.arrives(3)
    whole, *later = (exchange.answer_size for exchange in https.fetches())
    assert len(later) == 2 and max(later) < whole / 10


def test_a_wrong_password_is_named_and_a_rotated_one_needs_no_restart(site, https, agent):
    https.authorization = basic("ci", "right: one")
    agent.source["auth"] = {"username": "ci", "passwordFile": site.secret_file("pw", "wr0ng\n")}
    site.commit(1)
    agent.start()
    assert "authentication failed (HTTP 401)" in site.complaint()
    site.secret_file("pw", "\ufeffright: one\r\n")
    site.arrives(2)
    assert "wr0ng" not in agent.log() + "".join(agent.outputs)


@pytest.mark.parametrize("header", ["Bearer t0ken", basic("x-access-token", "t0ken")])
def test_a_token_goes_in_the_form_that_the_server_takes(site, https, agent, header):
    https.authorization = header
    agent.source["auth"] = {"tokenFile": site.secret_file("token", "t0ken\n")}
    site.arrives(1)


def test_a_password_in_the_url_is_used_and_never_shown(site, http, agent):
    http.authorization = basic("ci", "s3cr@t")
    agent.source["url"] = agent.source["url"].replace("://", "://ci:s3cr%40t@")
    site.arrives(1)
    http.authorization = "another"
    assert http.url in site.complaint()
    agent.ctl("check", expect=1)
    stored = b"".join(path.read_bytes() for path in agent.state.rglob("*") if path.is_file())
    assert b"s3cr" not in stored + "".join(agent.outputs).encode()


def test_a_client_certificate(site, agent, new_server, authority):
    server = new_server(certificate=authority.issue("server"),
                        client_authority=authority.certificate)
    agent.source.update(url=f"{server.url}/repo", caFile=str(authority.certificate))
    site.commit(1)
    agent.once(expect=1)
    certificate, key = authority.issue("client")
    agent.source["auth"] = {"certFile": str(certificate), "keyFile": str(key)}
    site.arrives(2)


def test_an_unknown_authority_is_refused(site, https, agent):
    del agent.source["caFile"]
    site.commit(1)
    assert "caFile" in site.complaint()
    assert not https.exchanges


def test_check_points_at_the_clock_for_a_future_certificate(agent, new_server, authority):
    server = new_server(certificate=authority.issue_for_the_future("early"))
    agent.source.update(url=f"{server.url}/repo", caFile=str(authority.certificate))
    assert "clock says" in agent.ctl("check", expect=1).output


def test_credentials_do_not_follow_a_redirect_to_another_server(site, http, agent, new_server):
    other = new_server()
    http.authorization, http.redirect_to = basic("ci", "pw"), other.url
    agent.source["auth"] = {"username": "ci", "passwordFile": site.secret_file("pw", "pw")}
    site.arrives(1)
    assert other.fetches() and not any(exchange.authorization for exchange in other.exchanges)


def test_a_redirect_out_of_tls_is_refused(site, https, new_server):
    plain = new_server()
    https.redirect_to = plain.url
    site.commit(1)
    assert "less secure" in site.complaint()
    assert not plain.exchanges


@pytest.mark.parametrize("server", ["http", "https"])
def test_a_real_proxy_carries_the_fetch(site, agent, tmp_path, request, server):
    url = request.getfixturevalue(server).url
    port, log = free_port(), tmp_path / "proxy.log"
    (tmp_path / "proxy.conf").write_text(f"Listen 127.0.0.1\nPort {port}\nBasicAuth ship pr0xy\n")
    proxy = spawn(["tinyproxy", "-d", "-c", tmp_path / "proxy.conf"], log)
    try:
        wait_until(lambda: is_listening(port))
        site.commit(1)
        agent.source["proxy"] = f"http://127.0.0.1:{port}"
        assert "proxy refused" in site.complaint()
        agent.source["proxy"] = f"http://ship:pr0xy@127.0.0.1:{port}"
        site.arrives(2)
    finally:
        halt(proxy)
    assert url.split("//")[1] in log.read_text()


@pytest.mark.parametrize("scheme", ["https", "ssh"])
def test_a_server_that_never_answers_is_given_up(site, agent, scheme):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        agent.source.update(url=f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/repo",
                            timeout="300ms")
        assert "timed out" in site.complaint()


def test_a_slow_transfer_goes_on_and_a_stalled_one_ends(site, http, agent):
    agent.source["timeout"] = "1s"
    http.deliver = http.trickle
    site.arrives(1)
    http.deliver = http.stall
    site.commit(2)
    assert "timed out" in site.complaint()
    assert agent.findings("SourceUnreachable") and site.version() == "1"


def test_a_cut_pack_changes_nothing_and_leaves_nothing(site, http):
    site.arrives(1)
    packs = site.packs()
    http.deliver = lambda exchange, body, write: write(
        body[:-40] if b"want " in exchange.body else body)
    site.commit(2)
    assert site.complaint()
    assert site.version() == "1" and site.packs() == packs
    http.deliver = None
    site.arrives(3)


def test_a_login_page_is_not_taken_for_a_repository(site, http):
    http.files["/repo/info/refs?service=git-upload-pack"] = b"<html>Welcome aboard</html>"
    assert "does not come from a git server" in site.complaint()


def test_an_idle_poll_is_small_shared_and_writes_nothing(site, http, agent, make):
    site.repo.commit({"second/b.yaml": make.config_map("b")})
    agent.add_app("second", "second")
    commit = site.commit(1)
    (site.repo.path / ".git/packed-refs").write_text(
        "".join(f"{commit} refs/pull/{number}/head\n" for number in range(5000)))
    agent.source["interval"] = "100ms"
    agent.start().wait_synced(commit)
    agent.wait_synced(commit, "second")
    before, count = file_stamps(agent.state / "mirrors"), len(http.exchanges)
    agent.wait_until(lambda: len(http.exchanges) >= count + 6)
    assert sum(exchange.answer_size for exchange in http.exchanges[count:count + 2]) < 1000
    assert len(http.fetches()) == 1 and file_stamps(agent.state / "mirrors") == before
