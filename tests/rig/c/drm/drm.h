/* linux/kfd_ioctl.h asks for this name, which Debian 12 has only under libdrm. */
#include <libdrm/drm.h>
