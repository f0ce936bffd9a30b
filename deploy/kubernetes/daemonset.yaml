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
      # It never talks to the API server.
      automountServiceAccountToken: false
      # For the node's interfaces, its RDMA devices and its name.
      hostNetwork: true
      # For the limits of the container runtime, and because the host's /proc must number processes as the pod does.
      hostPID: true
      # A node that is tainted for a fault must still be judged.
      tolerations: [{ operator: Exists }]
      containers:
        - name: serve
          image: probe-host:1.1.0
          args: [serve, --listen, ':9747', --output, /run/probe-host/verdict]
          ports: [{ name: metrics, containerPort: 9747 }]
          securityContext:
            # Nothing less lets a pod open /dev/kmsg and the GPUs without taking them from the jobs.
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
        - name: labels
          image: probe-host:1.1.0
          args: [watch, labels, --interval, '300', --output, /etc/kubernetes/node-feature-discovery/features.d/probe-host]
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
        - name: features
          hostPath: { path: /etc/kubernetes/node-feature-discovery/features.d, type: DirectoryOrCreate }
