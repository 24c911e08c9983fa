apiVersion: v2
name: checkout
version: 1.0.0
