# Written by `reeve deploy k8s`, which replaces this file when it runs again.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refund-desk-handlers-role-drafter
  labels:
    app.kubernetes.io/name: reeve
    app.kubernetes.io/instance: refund-desk-handlers
    app.kubernetes.io/component: role-drafter
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: refund-desk-handlers-role-drafter
  labels:
    app.kubernetes.io/name: reeve
    app.kubernetes.io/instance: refund-desk-handlers
    app.kubernetes.io/component: role-drafter
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: reeve
      app.kubernetes.io/instance: refund-desk-handlers
      app.kubernetes.io/component: role-drafter
  template:
    metadata:
      labels:
        app.kubernetes.io/name: reeve
        app.kubernetes.io/instance: refund-desk-handlers
        app.kubernetes.io/component: role-drafter
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
        prometheus.io/path: /metrics
        checksum/config: 7cb1a89ea7cc32f956908d8e54b3f4a4
    spec:
      serviceAccountName: refund-desk-handlers-role-drafter
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: reeve
              app.kubernetes.io/instance: refund-desk-handlers
              app.kubernetes.io/component: role-drafter
      shareProcessNamespace: true
      terminationGracePeriodSeconds: 90
      containers:
        - name: reeve
          image: reeve-refund-desk-handlers:local
          args:
            - worker
            - --role
            - drafter
            - --host
            - 0.0.0.0
            - --port
            - "8080"
          envFrom:
            - secretRef:
                name: refund-desk-handlers-role-drafter
                optional: true
            - configMapRef:
                name: refund-desk-handlers-variables
          env:
            - name: NATS_USER
              value: refund-desk-handlers.role.drafter
            - name: NATS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: refund-desk-handlers-secrets
                  key: NATS_PASSWORD_ROLE_DRAFTER
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 12
          resources:
            requests:
              cpu: 100m
              memory: 192Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir:
            sizeLimit: 1Gi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: refund-desk-handlers-role-drafter
  labels:
    app.kubernetes.io/name: reeve
    app.kubernetes.io/instance: refund-desk-handlers
    app.kubernetes.io/component: role-drafter
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: reeve
      app.kubernetes.io/instance: refund-desk-handlers
      app.kubernetes.io/component: role-drafter
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: refund-desk-handlers-role-drafter
  labels:
    app.kubernetes.io/name: reeve
    app.kubernetes.io/instance: refund-desk-handlers
    app.kubernetes.io/component: role-drafter
spec:
  scaleTargetRef:
    name: refund-desk-handlers-role-drafter
  minReplicaCount: 0
  maxReplicaCount: 10
  pollingInterval: 5
  cooldownPeriod: 300
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: refund-desk-handlers-nats-monitor.reeve-refund-desk-handlers.svc:8222
        useHttps: "false"
        account: REEVE
        stream: reeve_refund-desk-handlers_work_drafter
        consumer: reeve_refund-desk-handlers_work_drafter
        lagThreshold: "8"
        activationLagThreshold: "0"
