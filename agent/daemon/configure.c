/* configure.c: brings the daemon's clusters, sources and apps into line with a configuration. */
#include "agent/daemon/configure.h"
#include "agent/daemon/cluster.h"
#include "agent/daemon/daemon.h"
#include "agent/daemon/expand/expansion.h"
#include "agent/daemon/expand/renderer.h"

void configure_clusters(Daemon *daemon) {
    VECTOR_EACH (const ClusterConfig, cluster, &daemon->config->clusters)
        cluster_put(daemon, cluster->name,
                    &(KubeconfigSource){.path = cluster->kubeconfig, .context = cluster->context});
}

static void put_sources(Daemon *daemon, const Config *config) {
    VECTOR_EACH (const SourceConfig, settings, &config->sources) {
        GitSource *source = daemon_source(daemon, settings->name);
        if (source) {
            source_reconfigure(source, settings);
            continue;
        }
        source = source_new(&daemon->source_host, settings);
        vector_push(nullptr, &daemon->sources, source);
        if (daemon->mode != RUN_REQUEST)
            source_fetch_now(source);
    }
}

static void put_apps(Daemon *daemon, const Config *config) {
    VECTOR_EACH (const AppConfig, settings, &config->apps) {
        AppDefinition definition = {
            .config = settings,
            .cluster = daemon_cluster(daemon, settings->cluster),
            .source = daemon_source(daemon, settings->source),
        };
        renderer_choose(daemon, &definition, nullptr);
        app_put(daemon, &definition);
    }
    expansions_configure(daemon);
    VECTOR_EACH (App, app, &daemon->apps) {
        const App *parent = app->record.parent ? daemon_app(daemon, app->record.parent) : nullptr;
        bool may_be_child = parent && !(parent->config && !parent->config->expand);
        if (!may_be_child && !config_app(config, app->record.name))
            app_retire(app);
    }
}

void configure_apps(Daemon *daemon) {
    put_sources(daemon, daemon->config);
    put_apps(daemon, daemon->config);
}

static void remove_unconfigured(Daemon *daemon, const Config *old, const Config *config) {
    VECTOR_EACH (const SourceConfig, settings, &old->sources) {
        GitSource *source =
            config_source(config, settings->name) ? nullptr : daemon_source(daemon, settings->name);
        VECTOR_EACH (App, app, &daemon->apps)
            if (source && app->source == source)
                app_undefine(app);
        if (vector_remove(&daemon->sources, source))
            git_source_free(source);
    }
    VECTOR_EACH (const ClusterConfig, settings, &old->clusters) {
        Cluster *cluster = config_cluster(config, settings->name)
                               ? nullptr
                               : daemon_cluster(daemon, settings->name);
        if (!cluster)
            continue;
        VECTOR_EACH (App, app, &daemon->apps) {
            if (app->cluster != cluster)
                continue;
            app_undefine(app);
            app_move_to(app, nullptr);
        }
        cluster_free(cluster);
    }
}

void daemon_configure(Daemon *daemon, Config *config) {
    AUTO_CONFIG Config *old = daemon->config;
    daemon->config = config;
    daemon->source_host.state_dir = config->state_dir;
    if (!daemon->store)
        return;
    configure_clusters(daemon);
    configure_apps(daemon);
    remove_unconfigured(daemon, old, config);
    VECTOR_EACH (App, app, &daemon->apps)
        app->pass_wanted |= !node_equal(old->variables, config->variables);
    daemon_review(daemon);
}
