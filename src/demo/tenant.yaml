# The demo's policy. `errand demo` adds the issuer and the backend's address.
tenant: demo
sources:
  hr:
    flat: true
    auth: { signed_jwt: { audience: demo-hr } }
roles:
  employee:
    members: { when: "true" }
    grants:
      - functions: ["hr.lookup_*", "hr.search_*", hr.list_absences, hr.list_time_off_requests, "hr.*_custom_*"]
      - functions: [hr.request_time_off, hr.cancel_time_off, "hr.*_custom_record"]
        write: true
  manager:
    members: { groups: [managers] }
    grants:
      - functions: ["hr.*"]
      - functions: [hr.approve_time_off, hr.deny_time_off, "hr.*_draft_hire", hr.setup_custom_object]
        write: true
  hr_admin:
    members: { groups: [hr] }
    grants:
      - functions: ["hr.*"]
        write: true
