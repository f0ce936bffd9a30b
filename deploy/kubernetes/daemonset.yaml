apiVersion: v1
kind: Namespace
metadata:
  name: probe-host
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: probe-host
  namespace: probe-host
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: probe-host }
  template:
    metadata:
      labels: { app.kubernetes.io/name: probe-host }
    spec:
      # probe-host never connects to the API server, so the pod needs no token.
      automountServiceAccountToken: false
      # Lets probe-host see the node's network interfaces, RDMA devices and host name.
      hostNetwork: true
      # Lets the pod read the container runtime's resource limits. probe-host also uses the node's /proc,
      # so process ids must be the same in the pod as on the node.
      hostPID: true
      # Keep checking a node that has been tainted because of a fault.
      tolerations: [{ operator: Exists }]
      containers:
        - name: serve
          image: probe-host:1.2.0
          args: [serve, --listen, ':9747', --output, /run/probe-host/verdict]
          # The bundles and keys of the ConfigMap below count as root's own.
          env:
            - { name: XDG_CONFIG_HOME, value: /run/probe-host/shipped }
            - { name: XDG_DATA_HOME, value: /run/probe-host/shipped }
          ports: [{ name: metrics, containerPort: 9747 }]
          securityContext:
            # Only a privileged container can open /dev/kmsg and the GPUs without allocating the GPUs away from jobs.
            privileged: true
            readOnlyRootFilesystem: true
          resources:
            requests: { cpu: 50m, memory: 128Mi }
          livenessProbe:
            httpGet: { path: /metrics, port: metrics }
          volumeMounts:
            - { name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer }
            - { name: state, mountPath: /host/var/lib/probe-host }
            - { name: verdict, mountPath: /host/run/probe-host }
            # Root refuses the top folder of a ConfigMap, which anyone may write to. A subPath is root's alone.
            - { name: bundles, mountPath: /host/run/probe-host/shipped/probe-host, subPath: shipped, readOnly: true }
        - name: labels
          image: probe-host:1.2.0
          # The pod uses the node's config, which may set another format. node-feature-discovery reads only NAME=VALUE.
          args: [watch, labels, --format, text, --interval, '300', --output, /etc/kubernetes/node-feature-discovery/features.d/probe-host]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL], add: [SYS_CHROOT] }
            readOnlyRootFilesystem: true
          resources:
            requests: { cpu: 1m, memory: 32Mi }
          volumeMounts:
            - { name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer }
            - { name: features, mountPath: /host/etc/kubernetes/node-feature-discovery/features.d }
      volumes:
        - name: host
          hostPath: { path: /, type: Directory }
        - name: state
          hostPath: { path: /var/lib/probe-host, type: DirectoryOrCreate }
        - name: verdict
          hostPath: { path: /run/probe-host, type: DirectoryOrCreate }
        - name: bundles
          configMap:
            name: probe-host-bundles
            optional: true
            items:
              - { key: acme.bundle, path: shipped/plugins/acme.bundle }
              - { key: acme.pub, path: shipped/trust/acme/acme.pub }
        - name: features
          hostPath: { path: /etc/kubernetes/node-feature-discovery/features.d, type: DirectoryOrCreate }
