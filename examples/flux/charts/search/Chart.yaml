apiVersion: v2
name: search
version: 1.0.0
