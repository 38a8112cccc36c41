# syncd's configuration. Copy it to /etc/syncd/config.yaml and edit it, then:
#   syncctl check && systemctl enable --now syncd
# After a later edit: systemctl reload syncd

stateDir: /var/lib/syncd

clusters:
  local:
    kubeconfig: /etc/rancher/k3s/k3s.yaml

sources:
  fleet:
    url: https://git.example.com/fleet.git
    ref: {branch: main}
    interval: 1m
    # auth: {username: deploy, passwordFile: git-token}
    # inbox: /media/usb/syncd                     # git bundles, for a site with no network
    # verify: {allowedSigners: signers}           # accept signed commits only

apps:
  shop:
    path: overlays/edge
    # mode: observe                               # report differences, and write nothing
    # wait: true                                  # wait for workloads to become healthy
    # rollback: true                              # and go back if they do not

# listen: 127.0.0.1:9464                          # /metrics, /healthz, /readyz, /webhook
# webhook: {secretFile: webhook-secret}
# notifications: [{url: "https://alerts.example.com/syncd"}]
# events: true
# site: harbour-7
# report: {source: fleet}                         # push this site's state, for `syncctl fleet`
# leaderElection: true                            # with a standby on another node
