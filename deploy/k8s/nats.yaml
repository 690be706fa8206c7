# Written by `reeve deploy k8s`, which replaces this file when it runs again.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refund-desk-handlers-nats
  labels:
    app.kubernetes.io/name: reeve
    app.kubernetes.io/instance: refund-desk-handlers
    app.kubernetes.io/component: nats
automountServiceAccountToken: false
---
apiVersion: v1
kind: Service
metadata:
  name: refund-desk-handlers-nats
  labels:
    app.kubernetes.io/name: reeve
    app.kubernetes.io/instance: refund-desk-handlers
    app.kubernetes.io/component: nats
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: reeve
    app.kubernetes.io/instance: refund-desk-handlers
    app.kubernetes.io/component: nats
  ports:
    - name: client
      port: 4222
    - name: cluster
      port: 6222
    - name: monitor
      port: 8222
---
apiVersion: v1
kind: Service
metadata:
  name: refund-desk-handlers-nats-monitor
  labels:
    app.kubernetes.io/name: reeve
    app.kubernetes.io/instance: refund-desk-handlers
    app.kubernetes.io/component: nats-monitor
spec:
  selector:
    app.kubernetes.io/name: reeve
    app.kubernetes.io/instance: refund-desk-handlers
    app.kubernetes.io/component: nats
  ports:
    - name: monitor
      port: 8222
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: refund-desk-handlers-nats
  labels:
    app.kubernetes.io/name: reeve
    app.kubernetes.io/instance: refund-desk-handlers
    app.kubernetes.io/component: nats
spec:
  replicas: 3
  serviceName: refund-desk-handlers-nats
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: reeve
      app.kubernetes.io/instance: refund-desk-handlers
      app.kubernetes.io/component: nats
  template:
    metadata:
      labels:
        app.kubernetes.io/name: reeve
        app.kubernetes.io/instance: refund-desk-handlers
        app.kubernetes.io/component: nats
      annotations:
        checksum/config: 3a8f3d86179562ad1b55b3cb81e59869
    spec:
      serviceAccountName: refund-desk-handlers-nats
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
              app.kubernetes.io/component: nats
      terminationGracePeriodSeconds: 60
      containers:
        - name: nats
          image: nats:2.14.5-alpine
          command:
            - nats-server
            - --config
            - /etc/nats/nats.conf
            - --name
            - $(POD_NAME)
          args:
            - --client_advertise
            - $(POD_NAME).refund-desk-handlers-nats.reeve-refund-desk-handlers.svc:4222
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: NATS_PASSWORD_SUPERVISOR
              valueFrom:
                secretKeyRef:
                  name: refund-desk-handlers-secrets
                  key: NATS_PASSWORD_SUPERVISOR
            - name: NATS_PASSWORD_CLIENT
              valueFrom:
                secretKeyRef:
                  name: refund-desk-handlers-secrets
                  key: NATS_PASSWORD_CLIENT
            - name: NATS_PASSWORD_ROLE_INVESTIGATOR
              valueFrom:
                secretKeyRef:
                  name: refund-desk-handlers-secrets
                  key: NATS_PASSWORD_ROLE_INVESTIGATOR
            - name: NATS_PASSWORD_ROLE_REVIEWER
              valueFrom:
                secretKeyRef:
                  name: refund-desk-handlers-secrets
                  key: NATS_PASSWORD_ROLE_REVIEWER
            - name: NATS_PASSWORD_ROLE_CASHIER
              valueFrom:
                secretKeyRef:
                  name: refund-desk-handlers-secrets
                  key: NATS_PASSWORD_ROLE_CASHIER
            - name: NATS_PASSWORD_ROLE_DRAFTER
              valueFrom:
                secretKeyRef:
                  name: refund-desk-handlers-secrets
                  key: NATS_PASSWORD_ROLE_DRAFTER
            - name: NATS_PASSWORD_ROUTE
              valueFrom:
                secretKeyRef:
                  name: refund-desk-handlers-secrets
                  key: NATS_PASSWORD_ROUTE
            - name: NATS_ROUTES
              value: '["nats://route:$(NATS_PASSWORD_ROUTE)@refund-desk-handlers-nats-0.refund-desk-handlers-nats.reeve-refund-desk-handlers.svc:6222","nats://route:$(NATS_PASSWORD_ROUTE)@refund-desk-handlers-nats-1.refund-desk-handlers-nats.reeve-refund-desk-handlers.svc:6222","nats://route:$(NATS_PASSWORD_ROUTE)@refund-desk-handlers-nats-2.refund-desk-handlers-nats.reeve-refund-desk-handlers.svc:6222"]'
          ports:
            - name: client
              containerPort: 4222
            - name: cluster
              containerPort: 6222
            - name: monitor
              containerPort: 8222
          startupProbe:
            httpGet:
              path: /healthz
              port: monitor
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 180
          readinessProbe:
            httpGet:
              path: /healthz?js-server-only=true
              port: monitor
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          livenessProbe:
            httpGet:
              path: /healthz?js-enabled-only=true
              port: monitor
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 12
          resources:
            requests:
              cpu: 250m
              memory: 512Mi
            limits:
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
          volumeMounts:
            - name: config
              mountPath: /etc/nats
              readOnly: true
            - name: data
              mountPath: /data
      volumes:
        - name: config
          configMap:
            name: refund-desk-handlers-nats
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
          - ReadWriteOnce
        resources:
          requests:
            storage: 10Gi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: refund-desk-handlers-nats
  labels:
    app.kubernetes.io/name: reeve
    app.kubernetes.io/instance: refund-desk-handlers
    app.kubernetes.io/component: nats
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: reeve
      app.kubernetes.io/instance: refund-desk-handlers
      app.kubernetes.io/component: nats
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
