apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
spec:
  replicas: ${REPLICAS}
  selector:
    matchLabels:
      app: storefront
  template:
    metadata:
      labels:
        app: storefront
    spec:
      containers:
        - name: storefront
          image: example.com/shop/storefront:4.2.0
          env:
            - name: THEME
              value: light
