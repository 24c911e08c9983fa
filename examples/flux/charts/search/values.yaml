replicas: 1
image: example.com/shop/search:1.9.0
