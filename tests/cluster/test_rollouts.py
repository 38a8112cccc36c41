"""Health, order, automatic rollback and an app's own settings."""
from support.manifests import to_yaml


def image_of(kube, name):
    live = kube.get(f"Deployment/{name}")
    return live and live["spec"]["template"]["spec"]["containers"][0]["image"]


def roll_out(agent, kube, image):
    agent.wait_until(lambda: image_of(kube, "web") == image, f"the image {image}")
    kube.finish_rollout("Deployment/web")


def release(repo, make, version):
    return repo.commit({"app/web.yaml": make.deployment("web", image=f"web:{version}")})


def test_status_names_what_is_not_ready(agent, repo, make, kube):
    agent.settings["wait"] = True
    commit = release(repo, make, 1)
    agent.start().wait_until(lambda: "0 of 1 replicas" in agent.app_status().get("message", ""))
    status = agent.app_status()
    assert status["state"] == "Progressing" and "Deployment" in status["message"]
    roll_out(agent, kube, "web:1")
    agent.wait_synced(commit)


def test_a_timeout_fails_and_prunes_nothing(agent, repo, make, kube):
    agent.settings.update(wait=True, timeout="2s")
    repo.commit({"app/old.yaml": make.config_map("old")})
    agent.start().sync()
    repo.commit({"app/old.yaml": None})
    commit = release(repo, make, 1)
    assert "not healthy within 2s" in agent.sync(expect=1).output
    assert agent.app_status()["state"] == "Failed" and kube.exists("ConfigMap/old")

    roll_out(agent, kube, "web:1")
    agent.wait_synced(commit)
    assert not kube.exists("ConfigMap/old")


def test_health_checks_wait_for_what_they_name(agent, repo, make, kube):
    agent.settings["healthChecks"] = [{"kind": "Widget", "apiVersion": f"{make.group}/v1",
                                       "name": "theirs", "namespace": make.namespace}]
    commit = release(repo, make, 1)
    agent.start().wait_until(lambda: "kind Widget" in agent.app_status().get("message", ""))
    kube.install_crd(make.crd())
    agent.wait_until(lambda: "theirs" in agent.app_status().get("message", ""))
    kube.apply(make.widget("theirs"))
    agent.wait_synced(commit)


def test_a_failed_job_ends_the_wait(agent, repo, make, kube):
    agent.settings.update(wait=True, timeout="1h")
    repo.commit({"app/job.yaml": make.object("batch/v1", "Job", "migrate", spec={"template": {
        "spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}}})})
    agent.start().wait_until(lambda: kube.exists("Job/migrate"))
    kube.set_status("Job/migrate", {"startTime": "2026-01-01T00:00:00Z", "conditions": [
        {"type": condition, "status": "True", "reason": "BackoffLimitExceeded"}
        for condition in ("FailureTarget", "Failed")]})
    assert "BackoffLimitExceeded" in agent.wait_state("Failed")["message"]


def test_an_app_follows_its_dependency(agent, repo, make, kube):
    agent.settings["wait"] = True
    agent.source["interval"] = "100ms"
    later = agent.add_app("later", "later", dependsOn=[{"name": agent.app}])
    agent.start()
    for version, before in (("1", None), ("2", {"version": "1"})):
        commit = repo.commit({"app/web.yaml": make.deployment("web", image=f"web:{version}"),
                              "later/a.yaml": make.config_map("a", version=version)})
        agent.wait_until(lambda: image_of(kube, "web") == f"web:{version}")
        agent.wait_until(lambda: agent.app in agent.app_status(later).get("message", ""))
        assert kube.data("a") == before
        roll_out(agent, kube, f"web:{version}")
        agent.wait_synced(commit, later)
        assert kube.data("a") == {"version": version}


def test_once_ends_when_a_dependency_fails(agent, repo, make, kube):
    later = agent.add_app("later", "later", dependsOn=[agent.app])
    repo.commit({"app/a.yaml": "kind: [", "later/b.yaml": make.config_map("b")})
    agent.once(expect=1)
    assert agent.app in agent.app_status(later)["message"] and not kube.exists("ConfigMap/b")


def test_a_cycle_is_refused(agent):
    agent.settings["dependsOn"] = [agent.add_app("other", "other", dependsOn=[agent.app])]
    assert f"{agent.app} -> other -> {agent.app}" in agent.once(expect=2).stderr


def test_a_bad_revision_is_rolled_back_once(agent, repo, make, kube):
    agent.settings.update(wait=True, timeout="1h", rollback=True)
    agent.source["interval"] = "100ms"
    good = release(repo, make, 1)
    roll_out(agent.start(), kube, "web:1")
    agent.wait_synced(good)

    bad = repo.commit({"app/web.yaml": make.deployment("web", image="web:2"),
                       "app/new.yaml": make.config_map("new")})
    agent.wait_until(lambda: image_of(kube, "web") == "web:2" and kube.exists("ConfigMap/new"))
    kube.set_status("Deployment/web", {
        "observedGeneration": kube.get("Deployment/web")["metadata"]["generation"],
        "conditions": [
            {"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]})
    roll_out(agent, kube, "web:1")
    agent.wait_until(lambda: not kube.exists("ConfigMap/new"))
    generation = kube.get("Deployment/web")["metadata"]["generation"]
    for restart in (False, True):
        if restart:
            agent.restart()
        status = agent.wait_until(lambda: agent.app_status()["state"] != "Progressing"
                                  and agent.app_status())
        assert (status["revision"], status["attemptedRevision"]) == (good, bad)
        assert status["state"] != "Synced"
        assert good[:7] in status["message"] and bad[:7] in status["message"]

    fixed = release(repo, make, 3)
    roll_out(agent, kube, "web:3")
    agent.wait_synced(fixed)
    assert kube.get("Deployment/web")["metadata"]["generation"] == generation + 1


def test_a_fixing_commit_preempts_the_rollback(agent, repo, make, kube):
    agent.settings.update(wait=True, timeout="1h", rollback=True)
    agent.source["interval"] = "100ms"
    good = release(repo, make, 1)
    roll_out(agent.start(), kube, "web:1")
    agent.wait_synced(good)
    release(repo, make, 2)
    agent.wait_until(lambda: image_of(kube, "web") == "web:2")
    fixed = release(repo, make, 3)
    roll_out(agent, kube, "web:3")
    agent.wait_synced(fixed)
    assert kube.get("Deployment/web")["metadata"]["generation"] == 3


def test_a_resource_waits_for_another_apps_crd(agent, repo, make, kube):
    agent.add_app("definitions", "definitions")
    repo.commit({"app/w.yaml": make.widget("w"), "definitions/crd.yaml": make.crd()})
    agent.once()
    assert kube.exists("Widget/w")


def test_an_apps_edits_are_blamed_on_the_configuration(agent, repo, make, kube):
    patch = [{"op": "replace", "path": "/spec/replicas", "value": 3}]
    agent.settings.update(
        targetNamespace=make.namespace, namePrefix="my-", components=["../extra"],
        images=[{"name": "example.com/app", "newTag": "2"}],
        patches=[{"target": {"kind": "Deployment"}, "patch": to_yaml([patch])}],
        commonMetadata={"labels": {"team": "shop"}})
    repo.commit({
        "app/kustomization.yaml": {
            "namespace": "other", "namePrefix": "git-", "resources": ["web.yaml"],
            "images": [{"name": "example.com/app", "newName": "mirror/app"}]},
        "app/web.yaml": make.deployment("web"),
        "extra/kustomization.yaml": {"apiVersion": "kustomize.config.k8s.io/v1alpha1",
                                     "kind": "Component", "resources": ["a.yaml"]},
        "extra/a.yaml": make.config_map("a")})
    agent.once()
    live = kube.get("Deployment/my-web")
    assert (image_of(kube, "my-web"), live["spec"]["replicas"]) == ("mirror/app:2", 3)
    assert live["metadata"]["labels"]["team"] == "shop" and kube.exists("ConfigMap/my-a")
    assert "team" not in live["spec"]["template"]["metadata"]["labels"]
    leaves = agent.blame("deployment/my-web", "-n", make.namespace)
    assert leaves["metadata.labels.team"]["step"] == "commonMetadata"
    assert leaves["spec.replicas"]["file"] == str(agent.config_file)


def test_variables_follow_their_objects(agent, repo, make, kube):
    agent.config["variables"] = {"SITE": "lyon", "COLOUR": "grey"}
    agent.settings.update(namespace=make.namespace, postBuild={
        "substitute": {"COUNT": 2},
        "substituteFrom": [{"kind": "ConfigMap", "name": "site"},
                           {"kind": "Secret", "name": "keys"},
                           {"kind": "ConfigMap", "name": "late", "optional": True}]})
    kube.apply(make.config_map("site", COLOUR="red", COUNT="9"))
    kube.apply(make.secret("keys", TOKEN="hidden-4f9a"))
    repo.commit({"app/a.yaml": make.config_map("a", text="${SITE} ${COLOUR}", token="${TOKEN}"),
                 "app/web.yaml": make.deployment("web", replicas="${COUNT}")})
    agent.start().sync()
    assert kube.data("a") == {"text": "lyon red", "token": "hidden-4f9a"}
    assert kube.get("Deployment/web")["spec"]["replicas"] == 2
    assert "TOKEN" in agent.blame("configmap/a", "-n", make.namespace)["data.token"]["step"]

    kube.patch("ConfigMap/site", {"data": {"COLOUR": "blue"}})
    agent.wait_until(lambda: kube.data("a")["text"] == "lyon blue")
    kube.apply(make.config_map("late", COLOUR="green"))
    agent.wait_until(lambda: kube.data("a")["text"] == "lyon green")
    stored = b"".join(file.read_bytes() for file in agent.state.rglob("*") if file.is_file())
    assert b"hidden-4f9a" not in stored + "".join([agent.log(), *agent.outputs]).encode()


def test_an_unset_variable_is_an_error_with_its_line(agent, repo, make, kube):
    agent.config["variables"] = {"SITE": "lyon"}
    repo.commit({"app/a.yaml": make.config_map("a", script="echo $$ ${SITE} ${HOME}")})
    agent.once()
    assert kube.data("a") == {"script": "echo $$ lyon ${HOME}"}
    agent.settings["postBuild"] = {}
    output = agent.once(expect=1).output
    assert f"app/a.yaml:{repo.line_of('app/a.yaml', 'HOME')}" in output and "HOME" in output


def test_a_service_account_limits_the_app(agent, repo, make, kube):
    agent.settings.update(namespace=make.namespace, serviceAccountName="deployer")
    kube.kubectl("create", "role", "maps", "--verb=*", "--resource=configmaps")
    kube.kubectl("create", "rolebinding", "maps", "--role=maps",
                 f"--serviceaccount={make.namespace}:deployer")
    repo.commit({"app/a.yaml": make.config_map("a")})
    agent.once()
    repo.commit({"app/b.yaml": make.secret("b", k="v")})
    assert "deployer" in agent.once(expect=1).output
    assert kube.exists("ConfigMap/a") and not kube.exists("Secret/b")


def test_ignored_fields_are_left_alone(agent, repo, make, kube):
    agent.settings["ignore"] = [{"paths": ["/data/pointer", "data.path"], "target": {"name": "a"}}]
    repo.commit({"app/a.yaml": make.config_map("a", pointer="git", path="git", other="git")})
    agent.start().sync()
    kube.patch("ConfigMap/a", {"data": {"pointer": "live", "path": "live", "other": "live"}})
    agent.wait_until(lambda: kube.data("a")["other"] == "git")
    assert kube.data("a") == {"pointer": "live", "path": "live", "other": "git"}


def test_what_a_render_missed_is_an_input(agent, repo, make, kube):
    other = agent.add_app("other", "other")
    repo.commit({"app/a.yaml": make.config_map("a"), "other/b.yaml": make.config_map("b")})
    agent.start().sync()
    commit = repo.commit({"app/deep/c.yaml": make.config_map("c")})
    agent.sync()
    assert kube.exists("ConfigMap/c") and agent.app_status(other)["revision"] == commit
    repo.commit({".sourceignore": "c.yaml\n"})
    agent.sync()
    assert not kube.exists("ConfigMap/c")


def test_two_hundred_apps_and_a_stuck_one(agent, repo, make, kube):
    agent.settings.update(wait=True, timeout="1h")
    agent.source["interval"] = "200ms"
    names = [agent.add_app(f"a{number}", f"a{number}") for number in range(200)]
    release(repo, make, 1)
    repo.commit({f"{name}/a.yaml": make.config_map(name) for name in names})
    agent.start()

    def others_are_at(commit):
        return {app["name"] for app in agent.status()["apps"]
                if (app["state"], app["revision"]) == ("Synced", commit)} == set(names)

    agent.wait_until(lambda: others_are_at(repo.head()), "200 apps", timeout=90)
    commit = repo.commit({"a7/a.yaml": make.config_map("a7", key="new")})
    agent.wait_until(lambda: others_are_at(commit))
    assert kube.data("a7") == {"key": "new"} and agent.app_status()["state"] == "Progressing"
