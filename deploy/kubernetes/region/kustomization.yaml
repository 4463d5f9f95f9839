# What every region runs. Apply a folder such as ../eu, which names the region and the hub.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../config, ../../nats, nats.yaml, node.yaml]
