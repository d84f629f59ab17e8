#include "web/files.h"

#include "common/array.h"
#include "common/embed.h"

#include <string.h>

#define HTML "text/html; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"
#define STYLE "text/css; charset=utf-8"
#define PICTURE "image/svg+xml"

/* Those served at their own path within web/. */
#define OWN_FILES(X)                                                                               \
    X(api_js, "/api.js", SCRIPT)                                                                   \
    X(base_css, "/base.css", STYLE)                                                                \
    X(charts_axes_js, "/charts/axes.js", SCRIPT)                                                   \
    X(charts_bars_js, "/charts/bars.js", SCRIPT)                                                   \
    X(charts_figure_js, "/charts/figure.js", SCRIPT)                                               \
    X(charts_history_js, "/charts/history.js", SCRIPT)                                             \
    X(charts_samples_js, "/charts/samples.js", SCRIPT)                                             \
    X(charts_sweep_js, "/charts/sweep.js", SCRIPT)                                                 \
    X(curl_js, "/curl.js", SCRIPT)                                                                 \
    X(dom_js, "/dom.js", SCRIPT)                                                                   \
    X(format_js, "/format.js", SCRIPT)                                                             \
    X(icon_svg, "/icon.svg", PICTURE)                                                              \
    X(machine_js, "/machine.js", SCRIPT)                                                           \
    X(main_js, "/main.js", SCRIPT)                                                                 \
    X(parts_css, "/parts.css", STYLE)                                                              \
    X(parts_js, "/parts.js", SCRIPT)                                                               \
    X(table_js, "/table.js", SCRIPT)                                                               \
    X(theme_js, "/theme.js", SCRIPT)                                                               \
    X(token_js, "/token.js", SCRIPT)                                                               \
    X(views_compare_js, "/views/compare.js", SCRIPT)                                               \
    X(views_health_js, "/views/health.js", SCRIPT)                                                 \
    X(views_history_js, "/views/history.js", SCRIPT)                                               \
    X(views_job_charts_js, "/views/job-charts.js", SCRIPT)                                         \
    X(views_job_results_js, "/views/job-results.js", SCRIPT)                                       \
    X(views_job_js, "/views/job.js", SCRIPT)                                                       \
    X(views_jobs_js, "/views/jobs.js", SCRIPT)                                                     \
    X(views_overview_js, "/views/overview.js", SCRIPT)                                             \
    X(views_result_js, "/views/result.js", SCRIPT)                                                 \
    X(views_run_form_js, "/views/run-form.js", SCRIPT)                                             \
    X(views_run_js, "/views/run.js", SCRIPT)                                                       \
    X(views_series_js, "/views/series.js", SCRIPT)

#define EMBED(name, path, content_type) EMBED_FILE(web_##name, "web" path);
#define ROW(name, path, content_type) {path, content_type, web_##name, web_##name##_end},

EMBED_FILE(web_index, "web/index.html");
EMBED_FILE(web_chart_library, CHART_JS);
OWN_FILES(EMBED)

static const struct web_file files[] = {
    ROW(index, "/", HTML) ROW(chart_library, "/chart.min.js", SCRIPT) OWN_FILES(ROW)};

const struct web_file *web_file(const char *path) {
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
        if (strcmp(files[i].path, path) == 0)
            return &files[i];
    return NULL;
}

size_t web_file_size(const struct web_file *file) {
    return (size_t)(file->end - file->bytes);
}
