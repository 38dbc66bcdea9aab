# SPDX-License-Identifier: GPL-2.0-only
# One exporter on each x86-64 node. Put your own image's name in, and apply it with kubectl.
apiVersion: v1
kind: Namespace
metadata:
  name: cpuclk
  labels:
    # The "baseline" standard allows neither CAP_PERFMON nor a host path.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cpuclk
  namespace: cpuclk
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: cpuclk }
  updateStrategy:
    rollingUpdate: { maxUnavailable: 10% }
  template:
    metadata:
      labels: { app.kubernetes.io/name: cpuclk }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9741" }
    spec:
      nodeSelector: { kubernetes.io/os: linux, kubernetes.io/arch: amd64 }
      tolerations: [{ operator: Exists }]
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: cpuclk
          image: localhost/cpuclk:latest
          imagePullPolicy: IfNotPresent
          args:
            - metrics
            - --by=package
            - --listen=[$(POD_IP)]:9741
            # Whoever can reach the pod sees the next two, as sums over 15 seconds.
            # The causes of throttling, which only root may read on the node:
            - --limits
            # The paths and the CPU use of the busiest cgroups, whoever owns them:
            - --cgroups
            - --max-cgroups=50
          env:
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
          ports: [{ name: metrics, containerPort: 9741 }]
          readinessProbe:
            httpGet: { path: /metrics, port: metrics }
            periodSeconds: 30
          resources:
            requests: { cpu: 10m, memory: 32Mi }
            limits: { memory: 128Mi }
          securityContext:
            # Kubernetes gives an added capability only to user 0. It has none of root's others.
            runAsUser: 0
            # For perf where there is no module, and for the module's limits.
            capabilities: { drop: [ALL], add: [PERFMON] }
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            # For --cgroups: a container's own mount shows only itself.
            - { name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true }
      volumes:
        - name: cgroups
          hostPath: { path: /sys/fs/cgroup, type: Directory }
