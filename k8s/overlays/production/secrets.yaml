# Each key of the Secret `citetide` is a setting.
- op: add
  path: /spec/template/spec/containers/0/envFrom/-
  value: {secretRef: {name: citetide}}
# Private authorities, client certificates or a taxonomy, for settings that name a file under /etc/citetide.
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: files, secret: {secretName: citetide-files, optional: true}}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: files, mountPath: /etc/citetide, readOnly: true}
