# Summaries and descriptions are shown to a model on every request, so each has to earn its tokens.
openapi: 3.1.0
info:
  title: Sample HR
  version: 1.0.0
  description: People, time off, hiring, pay and custom objects of a made-up company.
security:
  - bearer: []

paths:
  /me:
    get:
      operationId: lookup_me
      summary: Your own profile
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Person" } } }
        default: { $ref: "#/components/responses/Error" }

  /people:
    get:
      operationId: search_people
      summary: Find people by name, email or title; names are not unique
      parameters:
        - { name: query, in: query, schema: { type: string } }
        - { name: department_id, in: query, schema: { type: string } }
        - { name: location_id, in: query, schema: { type: string } }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/WorkerStatus" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [results, next_cursor]
                properties:
                  results: { type: array, items: { $ref: "#/components/schemas/Person" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }

  /people/{worker_id}:
    get:
      operationId: lookup_person
      summary: A person's profile
      parameters:
        - { name: worker_id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Person" } } }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: update_person
      summary: Change a person's job
      parameters:
        - { name: worker_id, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                title: { type: string }
                manager_id: { type: string }
                department_id: { type: string }
                location_id: { type: string }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Person" } } }
        default: { $ref: "#/components/responses/Error" }

  /people/{worker_id}/terminate:
    post:
      operationId: terminate_person
      summary: End a person's employment today
      parameters:
        - { name: worker_id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Person" } } }
        default: { $ref: "#/components/responses/Error" }

  /managers/{manager_id}/reports:
    get:
      operationId: lookup_direct_reports
      summary: A manager's active direct reports
      parameters:
        - { name: manager_id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [direct_reports]
                properties:
                  direct_reports: { type: array, items: { $ref: "#/components/schemas/Person" } }
        default: { $ref: "#/components/responses/Error" }

  /absences:
    get:
      operationId: list_absences
      summary: Who is out in a period, by default today
      parameters:
        - { name: from, in: query, schema: { type: string, format: date } }
        - { name: to, in: query, schema: { type: string, format: date } }
        - { name: manager_id, in: query, schema: { type: string } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [absences, next_cursor]
                properties:
                  absences: { type: array, items: { $ref: "#/components/schemas/Absence" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }

  /absences/{worker_id}:
    get:
      operationId: lookup_absence
      summary: Whether a person is out on a date, by default today
      parameters:
        - { name: worker_id, in: path, required: true, schema: { type: string } }
        - { name: date, in: query, schema: { type: string, format: date } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Absence" } } }
        default: { $ref: "#/components/responses/Error" }

  /leave-types:
    get:
      operationId: search_leave_types
      summary: Find leave types
      parameters:
        - { name: query, in: query, schema: { type: string } }
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [leave_types]
                properties:
                  leave_types: { type: array, items: { $ref: "#/components/schemas/LeaveType" } }
        default: { $ref: "#/components/responses/Error" }

  /time-off/balances/{worker_id}:
    get:
      operationId: lookup_time_off_balance
      summary: Days left of each leave type
      parameters:
        - { name: worker_id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [balances]
                properties:
                  balances: { type: array, items: { $ref: "#/components/schemas/Balance" } }
        default: { $ref: "#/components/responses/Error" }

  /time-off/requests:
    get:
      operationId: list_time_off_requests
      summary: Time off requests that you may see
      parameters:
        - { name: worker_id, in: query, schema: { type: string } }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/RequestStatus" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [requests, next_cursor]
                properties:
                  requests: { type: array, items: { $ref: "#/components/schemas/TimeOffRequest" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: request_time_off
      summary: Request time off for yourself
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [worker_id, leave_type_id, start_date, days]
              properties:
                worker_id: { type: string }
                leave_type_id: { type: string }
                start_date: { type: string, format: date }
                days: { type: number, description: "Working days, in steps of 0.5" }
                reason: { type: string }
      responses:
        "201":
          description: Created
          content: { application/json: { schema: { $ref: "#/components/schemas/TimeOffRequest" } } }
        default: { $ref: "#/components/responses/Error" }

  /time-off/requests/{request_id}/approve:
    post:
      operationId: approve_time_off
      summary: Approve a report's pending request
      parameters:
        - { name: request_id, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                note: { type: string }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/TimeOffRequest" } } }
        default: { $ref: "#/components/responses/Error" }

  /time-off/requests/{request_id}/deny:
    post:
      operationId: deny_time_off
      summary: Deny a report's pending request
      parameters:
        - { name: request_id, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                note: { type: string }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/TimeOffRequest" } } }
        default: { $ref: "#/components/responses/Error" }

  /time-off/requests/{request_id}/cancel:
    post:
      operationId: cancel_time_off
      summary: Cancel your time off request
      parameters:
        - { name: request_id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/TimeOffRequest" } } }
        default: { $ref: "#/components/responses/Error" }

  /departments:
    get:
      operationId: search_departments
      summary: Find departments
      parameters:
        - { name: query, in: query, schema: { type: string } }
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [departments]
                properties:
                  departments: { type: array, items: { $ref: "#/components/schemas/Department" } }
        default: { $ref: "#/components/responses/Error" }

  /work-locations:
    get:
      operationId: search_work_locations
      summary: Find offices
      parameters:
        - { name: query, in: query, schema: { type: string } }
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [locations]
                properties:
                  locations: { type: array, items: { $ref: "#/components/schemas/Location" } }
        default: { $ref: "#/components/responses/Error" }

  /employment-types:
    get:
      operationId: search_employment_types
      summary: Find employment types
      parameters:
        - { name: query, in: query, schema: { type: string } }
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [employment_types]
                properties:
                  employment_types: { type: array, items: { $ref: "#/components/schemas/EmploymentType" } }
        default: { $ref: "#/components/responses/Error" }

  /draft-hires:
    get:
      operationId: list_draft_hires
      summary: Draft hires that you may see
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [draft_hires, next_cursor]
                properties:
                  draft_hires: { type: array, items: { $ref: "#/components/schemas/DraftHire" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: create_draft_hire
      summary: Draft a new hire
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, title, start_date, manager_id, department_id, location_id, employment_type_id]
              properties:
                name: { type: string }
                title: { type: string }
                start_date: { type: string, format: date }
                manager_id: { type: string }
                department_id: { type: string }
                location_id: { type: string }
                employment_type_id: { type: string }
                email: { type: string }
                salary: { type: integer }
      responses:
        "201":
          description: Created
          content: { application/json: { schema: { $ref: "#/components/schemas/DraftHire" } } }
        default: { $ref: "#/components/responses/Error" }

  /draft-hires/{draft_id}:
    delete:
      operationId: delete_draft_hire
      summary: Delete a draft hire
      parameters:
        - { name: draft_id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The deleted record
          content: { application/json: { schema: { $ref: "#/components/schemas/DraftHire" } } }
        default: { $ref: "#/components/responses/Error" }

  /compensation:
    get:
      operationId: list_compensation
      summary: Pay of the active people whose pay you may see
      parameters:
        - { name: department_id, in: query, schema: { type: string } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [compensation, next_cursor]
                properties:
                  compensation: { type: array, items: { $ref: "#/components/schemas/Compensation" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }

  /compensation/{worker_id}:
    get:
      operationId: lookup_compensation
      summary: A person's yearly pay
      parameters:
        - { name: worker_id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Compensation" } } }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: update_compensation
      summary: Change a person's pay from today
      parameters:
        - { name: worker_id, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                salary: { type: integer }
                bonus_percent: { type: integer }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Compensation" } } }
        default: { $ref: "#/components/responses/Error" }

  /objects:
    get:
      operationId: list_custom_objects
      summary: Custom objects, such as product launches, with their fields
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [objects]
                properties:
                  objects: { type: array, items: { $ref: "#/components/schemas/CustomObject" } }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: setup_custom_object
      summary: Create a custom object; name and owner_role are built in, and other names gain __c
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [label, fields]
              properties:
                label: { type: string }
                fields: { type: array, items: { $ref: "#/components/schemas/Field" } }
      responses:
        "201":
          description: Created
          content: { application/json: { schema: { $ref: "#/components/schemas/CustomObject" } } }
        default: { $ref: "#/components/responses/Error" }

  /objects/{object}:
    get:
      operationId: describe_custom_object
      summary: A custom object's fields
      parameters:
        - { name: object, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/CustomObject" } } }
        default: { $ref: "#/components/responses/Error" }

  /objects/{object}/records:
    get:
      operationId: list_custom_records
      summary: Query the records of a custom object, such as product_launch__c
      parameters:
        - { name: object, in: path, required: true, schema: { type: string } }
        - name: fields
          in: query
          description: Comma-separated
          schema: { type: string }
        - name: filter
          in: query
          description: Like a == 'x' AND (b >= 2 OR NOT c IN ('y', 'z')); also CONTAINS
          schema: { type: string }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [records, next_cursor]
                properties:
                  records: { type: array, items: { $ref: "#/components/schemas/CustomRecord" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: create_custom_record
      summary: Add a record; values needs a name
      parameters:
        - { name: object, in: path, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [values]
              properties:
                values: { type: object, additionalProperties: true }
      responses:
        "201":
          description: Created
          content: { application/json: { schema: { $ref: "#/components/schemas/CustomRecord" } } }
        default: { $ref: "#/components/responses/Error" }

  /objects/{object}/records/{record_id}:
    get:
      operationId: lookup_custom_record
      summary: One record
      parameters:
        - { name: object, in: path, required: true, schema: { type: string } }
        - { name: record_id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/CustomRecord" } } }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: update_custom_record
      summary: Change some values of a record
      parameters:
        - { name: object, in: path, required: true, schema: { type: string } }
        - { name: record_id, in: path, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [values]
              properties:
                values: { type: object, additionalProperties: true }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/CustomRecord" } } }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: delete_custom_record
      summary: Delete a record
      parameters:
        - { name: object, in: path, required: true, schema: { type: string } }
        - { name: record_id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The deleted record
          content: { application/json: { schema: { $ref: "#/components/schemas/CustomRecord" } } }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    bearer: { type: http, scheme: bearer, bearerFormat: JWT }

  parameters:
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 500, default: 100 } }
    cursor: { name: cursor, in: query, schema: { type: string } }

  responses:
    Error:
      description: The request was refused
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }

  schemas:
    WorkerStatus: { type: string, enum: [ACTIVE, TERMINATED] }
    RequestStatus: { type: string, enum: [PENDING, APPROVED, DENIED, CANCELED] }
    FieldType: { type: string, enum: [text, number, boolean, date, select, worker] }

    Person:
      type: object
      required:
        - id
        - display_name
        - email
        - title
        - status
        - manager_id
        - department_id
        - department
        - location_id
        - location
        - employment_type_id
        - start_date
        - end_date
      properties:
        id: { type: string }
        display_name: { type: string }
        email: { type: string }
        title: { type: string }
        status: { $ref: "#/components/schemas/WorkerStatus" }
        manager_id: { type: [string, "null"] }
        department_id: { type: string }
        department: { type: string }
        location_id: { type: string }
        location: { type: string }
        employment_type_id: { type: string }
        start_date: { type: string, format: date }
        end_date: { type: [string, "null"], format: date }

    Absence:
      type: object
      required: [worker_id, display_name, is_absent, start_date, end_date]
      properties:
        worker_id: { type: string }
        display_name: { type: string }
        is_absent: { type: boolean }
        start_date: { type: [string, "null"], format: date }
        end_date: { type: [string, "null"], format: date }

    LeaveType:
      type: object
      required: [id, name, paid, allowance_days]
      properties:
        id: { type: string }
        name: { type: string }
        paid: { type: boolean }
        allowance_days: { type: number }

    Balance:
      type: object
      required: [leave_type_id, leave_type, used_days, pending_days, available_days]
      properties:
        leave_type_id: { type: string }
        leave_type: { type: string }
        used_days: { type: number }
        pending_days: { type: number }
        available_days: { type: number }

    TimeOffRequest:
      type: object
      required: [id, worker_id, leave_type_id, start_date, end_date, days, status, reason, decided_by, decision_note]
      properties:
        id: { type: string }
        worker_id: { type: string }
        leave_type_id: { type: string }
        start_date: { type: string, format: date }
        end_date: { type: string, format: date }
        days: { type: number }
        status: { $ref: "#/components/schemas/RequestStatus" }
        reason: { type: [string, "null"] }
        decided_by: { type: [string, "null"] }
        decision_note: { type: [string, "null"] }

    Department:
      type: object
      required: [id, name, cost_center]
      properties:
        id: { type: string }
        name: { type: string }
        cost_center: { type: string }

    Location:
      type: object
      required: [location_id, name, country, time_zone, currency]
      properties:
        location_id: { type: string }
        name: { type: string }
        country: { type: string }
        time_zone: { type: string }
        currency: { type: string }

    EmploymentType:
      type: object
      required: [id, name, hours_per_week]
      properties:
        id: { type: string }
        name: { type: string }
        hours_per_week: { type: integer }

    DraftHire:
      type: object
      required:
        - id
        - created_by
        - name
        - title
        - start_date
        - manager_id
        - department_id
        - location_id
        - employment_type_id
        - email
        - salary
      properties:
        id: { type: string }
        created_by: { type: string }
        name: { type: string }
        title: { type: string }
        start_date: { type: string, format: date }
        manager_id: { type: string }
        department_id: { type: string }
        location_id: { type: string }
        employment_type_id: { type: string }
        email: { type: [string, "null"] }
        salary: { type: [integer, "null"] }

    Compensation:
      type: object
      required: [worker_id, display_name, manager_id, salary, currency, bonus_percent, effective_date]
      properties:
        worker_id: { type: string }
        display_name: { type: string }
        manager_id: { type: [string, "null"] }
        salary: { type: integer }
        currency: { type: string }
        bonus_percent: { type: integer }
        effective_date: { type: string, format: date }

    Field:
      type: object
      required: [name, type]
      properties:
        name: { type: string }
        type: { $ref: "#/components/schemas/FieldType" }
        required: { type: boolean }
        options: { type: array, items: { type: string } }

    CustomObject:
      type: object
      required: [object, label, fields]
      properties:
        object: { type: string }
        label: { type: string }
        fields: { type: array, items: { $ref: "#/components/schemas/Field" } }

    CustomRecord:
      type: object
      required: [id]
      properties:
        id: { type: string }
        name: { type: string }
        owner_role: { type: string, description: "A worker id" }
        updated_on: { type: string, format: date }
      additionalProperties: true

    Error:
      type: object
      required: [error]
      properties:
        error: { type: string }
