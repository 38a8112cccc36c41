#include "agent/kube/kubeconfig.h"
#include "tests/support/unit.h"

static Error *load(Arena *arena, const char *cluster, const char *user, Kubeconfig *out) {
    KubeconfigSource source = {
        .label = "given",
        .text = arena_format(arena,
                             "current-context: c\n"
                             "contexts: [{name: c, context: {cluster: k, user: u, namespace: n}}]\n"
                             "clusters: [{name: k, cluster: {%s}}]\n"
                             "users: [{name: u, user: {%s}}]\n",
                             cluster, user),
    };
    Vector files = {};
    Error *error = kubeconfig_load(arena, &source, out, &files);
    assert_int_equal(files.count, 0);
    return error;
}

#define SERVER "server: 'https://127.0.0.1:1/'"

static void test_what_is_read([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    Kubeconfig config;
    assert_succeeds(load(&arena, SERVER ", tls-server-name: api, proxy-url: 'socks5://localhost:1'",
                         "token: \"t\\r\\n\", as: bob, exec: null, client-key: ''", &config));
    assert_string_equal(config.server, "https://127.0.0.1:1");
    assert_string_equal(config.namespace, "n");
    assert_string_equal(config.authorization, "Bearer t");
    assert_string_equal(config.route.server_name, "api");
    assert_string_equal(config.route.proxy, "socks5h://localhost:1");
    assert_string_equal(config.impersonation.items[0], "Impersonate-User: bob");
}

static void test_what_is_refused([[maybe_unused]] void **state) {
    static const struct {
        const char *cluster;
        const char *user;
        const char *message;
    } cases[] = {
        {SERVER, "token: t, exec: {command: x}", "given:4:36: exec is refused"},
        {SERVER, "tokenFile: x", "tokenFile is refused"},
        {SERVER, "client-certificate: x", "client-certificate is refused"},
        {SERVER, "client-key: x", "client-key is refused"},
        {SERVER ", certificate-authority: x", "", "certificate-authority is refused"},
        {SERVER, "auth-provider: {name: oidc}", "auth-provider is not supported"},
        {SERVER ", proxy-url: 'socks5://localhost/x'", "", "may not have a path"},
        {"server: 'file:///x'", "", "server must be a URL"},
        {"server: 'https://a:b@localhost'", "", "server must be a URL"},
        {"", "", "given:3:22: the cluster has no server"},
        {SERVER ", certificate-authority-data: '!'", "", "is not base64"},
        {SERVER ", certificate-authority-data: eHl6", "", "does not hold PEM"},
        {SERVER, "client-key-data: LS0tLS1CRUdJTiB4", "must be given together"},
        {SERVER, "token: \"a\\nX: b\"", "one word"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_ARENA Arena arena = {};
        Kubeconfig config;
        assert_fails(load(&arena, cases[i].cluster, cases[i].user, &config), ERROR_INVALID,
                     cases[i].message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_what_is_read),
        cmocka_unit_test(test_what_is_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
