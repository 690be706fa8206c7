# Written by `reeve deploy k8s`, which replaces this file when it runs again.
apiVersion: v1
kind: ConfigMap
metadata:
  name: refund-desk-handlers-nats
  labels:
    app.kubernetes.io/name: reeve
    app.kubernetes.io/instance: refund-desk-handlers
    app.kubernetes.io/component: nats
data:
  nats.conf: |
    listen: "0.0.0.0:4222"
    http: "0.0.0.0:8222"
    jetstream {
      store_dir: "/data"
      # Otherwise a power cut can lose the record of a write that has happened.
      sync_interval: always
      max_file_store: 9GB
    }
    cluster {
      name: "refund-desk-handlers-nats"
      listen: "0.0.0.0:6222"
      # KEDA fails for as long as a node that has gone silent is still advertised.
      ping_interval: "5s"
      authorization {
        user: route
        password: $NATS_PASSWORD_ROUTE
      }
      routes: $NATS_ROUTES
    }
    accounts {
      REEVE {
        # Each replica of a record counts.
        jetstream { max_file: 24GB }
        users: [
          {
            user: "refund-desk-handlers.supervisor"
            password: $NATS_PASSWORD_SUPERVISOR
            permissions: {
              publish: [
                "reeve.refund-desk-handlers.>"
                "$JS.ACK.>"
                "$JS.API.INFO"
                "$JS.API.STREAM.INFO.*"
                "$JS.API.STREAM.CREATE.*"
                "$JS.API.STREAM.PURGE.*"
                "$JS.API.STREAM.MSG.GET.*"
                "$JS.API.STREAM.MSG.DELETE.*"
                "$JS.API.CONSUMER.INFO.*.*"
                "$JS.API.CONSUMER.DURABLE.CREATE.*.*"
                "$JS.API.CONSUMER.MSG.NEXT.*.*"
                "$JS.API.STREAM.DELETE.reeve_refund-desk-handlers_work_investigator"
                "$JS.API.STREAM.DELETE.reeve_refund-desk-handlers_work_reviewer"
                "$JS.API.STREAM.DELETE.reeve_refund-desk-handlers_work_cashier"
                "$JS.API.STREAM.DELETE.reeve_refund-desk-handlers_work_drafter"
              ]
              subscribe: [
                "$JS.ACK.reeve_refund-desk-handlers_work_investigator.reeve_refund-desk-handlers_work_investigator.>"
                "$JS.ACK.*.*.reeve_refund-desk-handlers_work_investigator.reeve_refund-desk-handlers_work_investigator.>"
                "$JS.ACK.reeve_refund-desk-handlers_work_reviewer.reeve_refund-desk-handlers_work_reviewer.>"
                "$JS.ACK.*.*.reeve_refund-desk-handlers_work_reviewer.reeve_refund-desk-handlers_work_reviewer.>"
                "$JS.ACK.reeve_refund-desk-handlers_work_cashier.reeve_refund-desk-handlers_work_cashier.>"
                "$JS.ACK.*.*.reeve_refund-desk-handlers_work_cashier.reeve_refund-desk-handlers_work_cashier.>"
                "$JS.ACK.reeve_refund-desk-handlers_work_drafter.reeve_refund-desk-handlers_work_drafter.>"
                "$JS.ACK.*.*.reeve_refund-desk-handlers_work_drafter.reeve_refund-desk-handlers_work_drafter.>"
                "reeve.refund-desk-handlers.>"
                "_REEVE_INBOX.refund-desk-handlers.supervisor.>"
              ]
            }
          }
          {
            user: "refund-desk-handlers.client"
            password: $NATS_PASSWORD_CLIENT
            permissions: {
              publish: [
                "reeve.refund-desk-handlers.goals"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_goals"
                "reeve.refund-desk-handlers.commands"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_commands"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_goals"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_versions"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_versions"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_runs"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_runs"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_summaries"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_summaries"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_questions"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_questions"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_breakers_role"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_breakers_role"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_breakers_model"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_breakers_model"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_statuses"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_statuses"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_successors"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_successors"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_outcomes"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_outcomes"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_blobs"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_blobs"
                "reeve.refund-desk-handlers.blobs.>"
                "reeve.refund-desk-handlers.successors.=id.>"
                "$JS.API.CONSUMER.INFO.*.*"
                "reeve.refund-desk-handlers.rollcall.*"
                "reeve.refund-desk-handlers.purges.*"
                "reeve.refund-desk-handlers.lookups.*"
                "$JS.API.CONSUMER.INFO.reeve_refund-desk-handlers_outcomes.*"
                "$JS.API.CONSUMER.MSG.NEXT.reeve_refund-desk-handlers_outcomes.*"
                "$JS.ACK.reeve_refund-desk-handlers_outcomes.*.>"
                "$JS.ACK.*.*.reeve_refund-desk-handlers_outcomes.*.>"
                "$JS.API.INFO"
                "$JS.API.CONSUMER.CREATE.reeve_refund-desk-handlers_outcomes.>"
                "$JS.API.CONSUMER.DURABLE.CREATE.reeve_refund-desk-handlers_outcomes.*"
                "$JS.API.CONSUMER.DELETE.reeve_refund-desk-handlers_outcomes.*"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_shared_queues"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_shared_runs"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_shared_runs"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_shared_lists"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_shared_lists"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_shared_notes"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_shared_notes"
              ]
              subscribe: [
                "reeve.refund-desk-handlers.hints.versions.>"
                "reeve.refund-desk-handlers.hints.runs.>"
                "reeve.refund-desk-handlers.hints.summaries.>"
                "reeve.refund-desk-handlers.questions.>"
                "reeve.refund-desk-handlers.hints.breakers.role.>"
                "reeve.refund-desk-handlers.hints.breakers.model.>"
                "reeve.refund-desk-handlers.outcomes.>"
                "reeve.refund-desk-handlers.present.*"
                "reeve.refund-desk-handlers.refusals.*"
                "reeve.refund-desk-handlers.tokens.>"
                "reeve.refund-desk-handlers.findings.*"
                "_INBOX.>"
              ]
            }
          }
          {
            user: "refund-desk-handlers.role.investigator"
            password: $NATS_PASSWORD_ROLE_INVESTIGATOR
            permissions: {
              publish: [
                "$JS.API.CONSUMER.INFO.reeve_refund-desk-handlers_work_investigator.reeve_refund-desk-handlers_work_investigator"
                "$JS.API.CONSUMER.MSG.NEXT.reeve_refund-desk-handlers_work_investigator.reeve_refund-desk-handlers_work_investigator"
                "$JS.ACK.reeve_refund-desk-handlers_work_investigator.reeve_refund-desk-handlers_work_investigator.>"
                "$JS.ACK.*.*.reeve_refund-desk-handlers_work_investigator.reeve_refund-desk-handlers_work_investigator.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_versions"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_versions"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_journal_investigator"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_journal_investigator"
                "reeve.refund-desk-handlers.journal.investigator.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_writes"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_writes"
                "reeve.refund-desk-handlers.writes.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_breakers_model"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_breakers_model"
                "reeve.refund-desk-handlers.breakers.model.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_blackboards"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_blackboards"
                "reeve.refund-desk-handlers.blackboards.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_memory"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_memory"
                "reeve.refund-desk-handlers.memory.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_blobs"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_blobs"
                "reeve.refund-desk-handlers.blobs.>"
                "reeve.refund-desk-handlers.present.investigator"
                "reeve.refund-desk-handlers.holdings.investigator"
                "reeve.refund-desk-handlers.tokens.investigator.*"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_shared_notes"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_shared_notes"
              ]
              subscribe: [
                "reeve.refund-desk-handlers.hints.versions.>"
                "reeve.refund-desk-handlers.hints.journal.investigator.>"
                "reeve.refund-desk-handlers.hints.breakers.model.>"
                "reeve.refund-desk-handlers.rollcall.investigator"
                "_REEVE_INBOX.refund-desk-handlers.role.investigator.>"
              ]
            }
          }
          {
            user: "refund-desk-handlers.role.reviewer"
            password: $NATS_PASSWORD_ROLE_REVIEWER
            permissions: {
              publish: [
                "$JS.API.CONSUMER.INFO.reeve_refund-desk-handlers_work_reviewer.reeve_refund-desk-handlers_work_reviewer"
                "$JS.API.CONSUMER.MSG.NEXT.reeve_refund-desk-handlers_work_reviewer.reeve_refund-desk-handlers_work_reviewer"
                "$JS.ACK.reeve_refund-desk-handlers_work_reviewer.reeve_refund-desk-handlers_work_reviewer.>"
                "$JS.ACK.*.*.reeve_refund-desk-handlers_work_reviewer.reeve_refund-desk-handlers_work_reviewer.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_versions"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_versions"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_journal_reviewer"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_journal_reviewer"
                "reeve.refund-desk-handlers.journal.reviewer.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_writes"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_writes"
                "reeve.refund-desk-handlers.writes.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_breakers_model"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_breakers_model"
                "reeve.refund-desk-handlers.breakers.model.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_blackboards"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_blackboards"
                "reeve.refund-desk-handlers.blackboards.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_memory"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_memory"
                "reeve.refund-desk-handlers.memory.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_blobs"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_blobs"
                "reeve.refund-desk-handlers.blobs.>"
                "reeve.refund-desk-handlers.present.reviewer"
                "reeve.refund-desk-handlers.holdings.reviewer"
                "reeve.refund-desk-handlers.tokens.reviewer.*"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_shared_notes"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_shared_notes"
              ]
              subscribe: [
                "reeve.refund-desk-handlers.hints.versions.>"
                "reeve.refund-desk-handlers.hints.journal.reviewer.>"
                "reeve.refund-desk-handlers.hints.breakers.model.>"
                "reeve.refund-desk-handlers.rollcall.reviewer"
                "_REEVE_INBOX.refund-desk-handlers.role.reviewer.>"
              ]
            }
          }
          {
            user: "refund-desk-handlers.role.cashier"
            password: $NATS_PASSWORD_ROLE_CASHIER
            permissions: {
              publish: [
                "$JS.API.CONSUMER.INFO.reeve_refund-desk-handlers_work_cashier.reeve_refund-desk-handlers_work_cashier"
                "$JS.API.CONSUMER.MSG.NEXT.reeve_refund-desk-handlers_work_cashier.reeve_refund-desk-handlers_work_cashier"
                "$JS.ACK.reeve_refund-desk-handlers_work_cashier.reeve_refund-desk-handlers_work_cashier.>"
                "$JS.ACK.*.*.reeve_refund-desk-handlers_work_cashier.reeve_refund-desk-handlers_work_cashier.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_versions"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_versions"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_journal_cashier"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_journal_cashier"
                "reeve.refund-desk-handlers.journal.cashier.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_writes"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_writes"
                "reeve.refund-desk-handlers.writes.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_breakers_model"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_breakers_model"
                "reeve.refund-desk-handlers.breakers.model.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_blackboards"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_blackboards"
                "reeve.refund-desk-handlers.blackboards.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_memory"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_memory"
                "reeve.refund-desk-handlers.memory.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_blobs"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_blobs"
                "reeve.refund-desk-handlers.blobs.>"
                "reeve.refund-desk-handlers.present.cashier"
                "reeve.refund-desk-handlers.holdings.cashier"
                "reeve.refund-desk-handlers.tokens.cashier.*"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_shared_notes"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_shared_notes"
              ]
              subscribe: [
                "reeve.refund-desk-handlers.hints.versions.>"
                "reeve.refund-desk-handlers.hints.journal.cashier.>"
                "reeve.refund-desk-handlers.hints.breakers.model.>"
                "reeve.refund-desk-handlers.rollcall.cashier"
                "_REEVE_INBOX.refund-desk-handlers.role.cashier.>"
              ]
            }
          }
          {
            user: "refund-desk-handlers.role.drafter"
            password: $NATS_PASSWORD_ROLE_DRAFTER
            permissions: {
              publish: [
                "$JS.API.CONSUMER.INFO.reeve_refund-desk-handlers_work_drafter.reeve_refund-desk-handlers_work_drafter"
                "$JS.API.CONSUMER.MSG.NEXT.reeve_refund-desk-handlers_work_drafter.reeve_refund-desk-handlers_work_drafter"
                "$JS.ACK.reeve_refund-desk-handlers_work_drafter.reeve_refund-desk-handlers_work_drafter.>"
                "$JS.ACK.*.*.reeve_refund-desk-handlers_work_drafter.reeve_refund-desk-handlers_work_drafter.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_versions"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_versions"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_journal_drafter"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_journal_drafter"
                "reeve.refund-desk-handlers.journal.drafter.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_writes"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_writes"
                "reeve.refund-desk-handlers.writes.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_breakers_model"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_breakers_model"
                "reeve.refund-desk-handlers.breakers.model.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_blackboards"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_blackboards"
                "reeve.refund-desk-handlers.blackboards.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_memory"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_memory"
                "reeve.refund-desk-handlers.memory.>"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_blobs"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_blobs"
                "reeve.refund-desk-handlers.blobs.>"
                "reeve.refund-desk-handlers.present.drafter"
                "reeve.refund-desk-handlers.holdings.drafter"
                "reeve.refund-desk-handlers.tokens.drafter.*"
                "$JS.API.STREAM.MSG.GET.reeve_refund-desk-handlers_shared_notes"
                "$JS.API.STREAM.INFO.reeve_refund-desk-handlers_shared_notes"
              ]
              subscribe: [
                "reeve.refund-desk-handlers.hints.versions.>"
                "reeve.refund-desk-handlers.hints.journal.drafter.>"
                "reeve.refund-desk-handlers.hints.breakers.model.>"
                "reeve.refund-desk-handlers.rollcall.drafter"
                "_REEVE_INBOX.refund-desk-handlers.role.drafter.>"
              ]
            }
          }
        ]
      }
    }
