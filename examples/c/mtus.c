// A report in C: the MTU of each network interface.

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "plugin.h"

// An attribute's value, or NULL if it is absent or of another type.
static probe_host_api_types_value_t *value_of(probe_host_api_types_object_t *object, const char *key, int type) {
    for (size_t i = 0; i < object->attributes.len; i++) {
        probe_host_api_types_attribute_t *it = &object->attributes.ptr[i];
        if (it->key.len == strlen(key) && memcmp(it->key.ptr, key, it->key.len) == 0)
            return !it->value.is_err && it->value.val.ok.tag == type ? &it->value.val.ok : NULL;
    }
    return NULL;
}

bool exports_probe_host_api_reporter_run(uint8_t *status, exports_probe_host_api_reporter_failure_t *failure) {
    plugin_string_t kind, line;
    probe_host_api_system_answer_t answer;
    plugin_string_set(&kind, "netdev");
    probe_host_api_system_objects(&kind, NULL, &answer);

    for (size_t i = 0; i < answer.objects.len; i++) {
        probe_host_api_types_object_t *netdev = &answer.objects.ptr[i];
        probe_host_api_types_value_t *name = value_of(netdev, "name", PROBE_HOST_API_TYPES_VALUE_TEXT);
        probe_host_api_types_value_t *mtu = value_of(netdev, "mtu", PROBE_HOST_API_TYPES_VALUE_UNSIGNED);
        if (!name)
            continue;
        char rest[32] = " N/A\n";
        if (mtu)
            snprintf(rest, sizeof rest, " %" PRIu64 "\n", mtu->val.unsigned_);
        plugin_string_set(&line, rest);
        probe_host_api_output_text(&name->val.text);
        probe_host_api_output_text(&line);
    }

    if (answer.fault.is_some) {
        failure->tag = EXPORTS_PROBE_HOST_API_REPORTER_FAILURE_INCOMPLETE;
        failure->val.incomplete = answer.fault.val.message;
        return false;
    }
    *status = 0;
    return true;
}
