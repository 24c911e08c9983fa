apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-checkout
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}-checkout
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}-checkout
    spec:
      containers:
        - name: checkout
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          env:
            - name: TIMEOUT
              value: 30s
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
