AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: apistash, which keeps AI agents' roles and serves them over MCP.

Parameters:
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
    Description: The functions' processor. The layer holds what both need.
  RetiredTools:
    Type: String
    Default: ""
    Description: Tools to withdraw from every Connection, separated by commas.
  AllowedOrigins:
    Type: String
    Default: ""
    Description: Browser origins that may call /mcp besides Claude's and ChatGPT's, separated by commas.
  RequestsPerSecond:
    Type: Number
    Default: 500
    MinValue: 1
    Description: The steady rate at which the API throttles each route.
  BurstRequests:
    Type: Number
    Default: 1000
    MinValue: 1
    Description: The burst at which the API throttles each route.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1827, 3653]
    Description: How long logs are kept.
  UsageRetentionDays:
    Type: Number
    Default: 400
    MinValue: 31
    MaxValue: 3653
    Description: How long counts of usage are kept.
  Tracing:
    Type: String
    Default: PassThrough
    AllowedValues: [PassThrough, Active]
    Description: Active has Lambda send traces to X-Ray. It adds no code to the functions.
  AlarmTopic:
    Type: String
    Default: ""
    Description: The ARN of an SNS topic to tell of alarms. Without one, they only show in CloudWatch.

Conditions:
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopic, ""]]

Globals:
  Function:
    Runtime: python3.13
    Handler: handler.handler
    Architectures: [!Ref Architecture]
    # Lambda gives CPU in proportion to memory, and a cold start is all CPU.
    MemorySize: 1024
    Timeout: 29
    Tracing: !Ref Tracing
    Layers: [!Ref SharedLayer]
    Environment:
      Variables:
        ACCESS_TABLE: !Ref AccessTable
        CONTENT_TABLE: !Ref ContentTable
        VERSIONS_TABLE: !Ref VersionsTable
        AUDIT_TABLE: !Ref AuditTable
        USAGE_TABLE: !Ref UsageTable
        USAGE_RETENTION_DAYS: !Ref UsageRetentionDays
        PYDANTIC_DISABLE_PLUGINS: __all__  # or a cold start searches every package for them
        RETIRED_TOOLS: !Ref RetiredTools
        ALLOWED_ORIGINS: !Ref AllowedOrigins
        SECRETS_PREFIX: !Sub /apistash/${AWS::StackName}

Resources:
  # Keys are checked in the functions: a gateway authorizer's cache would keep a revoked one alive.
  # A greedy path must be named {proxy+}: SAM makes a wildcard of no other in its permission.
  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RequestsPerSecond
        ThrottlingBurstLimit: !Ref BurstRequests
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLogs.Arn
        Format: >-
          {"request_id":"$context.requestId","time":"$context.requestTime",
          "ip":"$context.identity.sourceIp","route":"$context.routeKey",
          "status":"$context.status","latency_ms":"$context.responseLatency",
          "lambda_status":"$context.integration.integrationStatus",
          "bytes":"$context.responseLength","error":"$context.integrationErrorMessage"}

  SharedLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/shared
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64, x86_64]
      RetentionPolicy: Delete
    Metadata:
      BuildMethod: makefile
      ContextPath: .
      WorkingDirectory: .
      BuildArchitecture: arm64

  BootstrapFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/bootstrap
      LoggingConfig: {LogGroup: !Ref FunctionLogs}
      Policies:
        - !Ref ReadPolicy
      Events:
        Call:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/bootstrap"}

  AgentContextFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/agent_context
      LoggingConfig: {LogGroup: !Ref FunctionLogs}
      Policies:
        - !Ref ReadPolicy
      Events:
        Call:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/agent_context"}

  DeliveryFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/delivery
      LoggingConfig: {LogGroup: !Ref FunctionLogs}
      Policies:
        - !Ref ReadPolicy
      Events:
        Check:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/sync"}
        Definitions:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/sync/definitions"}
        Files:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/sync/files"}
        Download:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/sync/download"}
        Used:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/sync/used"}

  McpFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/mcp
      Environment:
        Variables:
          MANAGE_FUNCTION: !Ref ManageFunction
          CUSTOM_TOOL_FUNCTION: !Ref CustomToolFunction
      LoggingConfig: {LogGroup: !Ref FunctionLogs}
      Policies:
        - !Ref ReadPolicy
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: [!GetAtt ManageFunction.Arn, !GetAtt CustomToolFunction.Arn]
      Events:
        Mcp:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/mcp"}
        McpOfAccount:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/o/{account}/mcp"}
        Health:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: GET, Path: "/healthz"}

  ManageFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/manage
      LoggingConfig: {LogGroup: !Ref FunctionLogs}
      Policies:
        - !Ref ReadPolicy
        - !Ref WritePolicy
      # Only the sweep is invoked asynchronously. The next one does whatever a failed one left.
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 300}
      Events:
        Sweep:
          Type: Schedule
          Properties:
            Schedule: rate(15 minutes)
            Input: '{"sweep": true}'
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 300}
        Tools:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/tools/{name}"}
        Admin:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/admin/{proxy+}"}
        OpenApi:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/openapi.json"}

  CustomToolFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/custom_tool
      LoggingConfig: {LogGroup: !Ref FunctionLogs}
      Policies:
        - !Ref ReadPolicy
        - Statement:
            - Effect: Allow
              Action: ssm:GetParameter
              Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/apistash/${AWS::StackName}/*
            - Effect: Deny
              Action: ssm:GetParameter
              Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/apistash/${AWS::StackName}/*/sign-in-*
            - Effect: Deny
              Action: ssm:GetParameter
              Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/apistash/${AWS::StackName}/*/webhook-*
      Events:
        Call:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/custom_tools/call"}
    Metadata:
      BuildMethod: makefile
      ContextPath: .
      WorkingDirectory: .

  DashboardFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/dashboard
      LoggingConfig: {LogGroup: !Ref FunctionLogs}
      Policies:
        - !Ref ReadPolicy
        - !Ref WritePolicy
      Events:
        Home:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/dashboard"}
        Pages:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/dashboard/{proxy+}"}
    Metadata:
      BuildMethod: makefile
      ContextPath: .
      WorkingDirectory: .

  # It hands out the command, and has no policy. `apistash serve` takes the first route that
  # matches, so this must come before AuthFunction, which has the rest of /o/ACCOUNT.
  InstallerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/installer
      LoggingConfig: {LogGroup: !Ref FunctionLogs}
      Events:
        Shell:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: GET, Path: "/install.sh"}
        PowerShell:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: GET, Path: "/install.ps1"}
        ShellOfAccount:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: GET, Path: "/o/{account}/install.sh"}
        PowerShellOfAccount:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: GET, Path: "/o/{account}/install.ps1"}
        Download:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: GET, Path: "/install/{file}"}
    Metadata:
      BuildMethod: makefile
      ContextPath: .
      WorkingDirectory: .

  # It can change who has access, but it can read no content and no Custom Tool's secret.
  AuthFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/auth
      LoggingConfig: {LogGroup: !Ref FunctionLogs}
      Policies:
        - Statement:
            - Effect: Allow
              Action:
                - dynamodb:GetItem
                - dynamodb:BatchGetItem
                - dynamodb:Query
                - dynamodb:ConditionCheckItem
                - dynamodb:PutItem
                - dynamodb:UpdateItem
                - dynamodb:DeleteItem
              Resource: !GetAtt AccessTable.Arn
            # Spaces' headers, and the pointers that say whether an assigned Agent still exists.
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !GetAtt ContentTable.Arn
              Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["space#*", "*#pointers"]}}
            - Effect: Allow
              Action: dynamodb:GetItem
              Resource: !GetAtt UsageTable.Arn
            # A new member's header.
            - Effect: Allow
              Action: dynamodb:UpdateItem
              Resource: !GetAtt ContentTable.Arn
              Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["space#*"]}}
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt AuditTable.Arn
            - Effect: Allow
              Action: ssm:GetParameter
              Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/apistash/${AWS::StackName}/*/sign-in-*
      Events:
        Home:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/o/{account}"}
        # A route is throttled by itself, so a flood of the pages stops no refresh.
        Token:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/o/{account}/token"}
        Rest:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/o/{account}/{proxy+}"}
        ResourceMetadata:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/.well-known/oauth-protected-resource/o/{account}/mcp"}
        ServerMetadata:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/.well-known/oauth-authorization-server/o/{account}"}
    Metadata:
      BuildMethod: makefile
      ContextPath: .
      WorkingDirectory: .

  # It logs to a group of its own. If it logged to the group that it reads, it could trigger itself for ever.
  UsageFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/usage
      Timeout: 120
      LoggingConfig: {LogGroup: !Ref UsageLogs}
      Policies:
        - Statement:
            - Effect: Allow
              Action:
                - dynamodb:BatchGetItem
                - dynamodb:Query
                - dynamodb:PutItem
                - dynamodb:UpdateItem
                - dynamodb:BatchWriteItem
              Resource: !GetAtt UsageTable.Arn
      Events:
        Calls:
          Type: CloudWatchLogs
          Properties:
            LogGroupName: !Ref FunctionLogs
            FilterPattern: caller  # a field of every line of a Connection's call
        Fold:
          Type: Schedule
          Properties:
            Schedule: rate(5 minutes)
            Input: '{"fold": true}'

  # It can write only its own queues, and read no content and no secret but the webhooks'.
  WebhooksFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/webhooks
      Timeout: 90
      LoggingConfig: {LogGroup: !Ref FunctionLogs}
      Policies:
        - Statement:
            - Effect: Allow
              Action:
                - dynamodb:DescribeStream
                - dynamodb:GetRecords
                - dynamodb:GetShardIterator
                - dynamodb:ListStreams
              Resource: !GetAtt AuditTable.StreamArn
            - Effect: Allow
              Action:
                - dynamodb:Query
                - dynamodb:PutItem
                - dynamodb:DeleteItem
                - dynamodb:BatchWriteItem
              Resource: !GetAtt AccessTable.Arn
              Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["outbox#*"]}}
            - Effect: Allow
              Action: dynamodb:Query
              Resource: !GetAtt AccessTable.Arn
              Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["*#webhooks"]}}
            # One snapshot: a queue, its webhook, and what says whether its owner still has rights.
            - Effect: Allow
              Action: dynamodb:GetItem
              Resource: [!GetAtt AccessTable.Arn, !GetAtt ContentTable.Arn]
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["outbox#*", "*#webhooks", "*#members", "*#connections", "space#*"]
            - Effect: Allow
              Action: ssm:GetParameter
              Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/apistash/${AWS::StackName}/*/webhook-*
      # The next run of the schedule takes up whatever a failed invocation left.
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        Retry:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)
            Input: '{"retry": true}'
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}

  # It invokes itself once for each receiver. Among its own policies, this would be a circular dependency.
  WebhooksInvokePolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: invoke-itself
      Roles: [!Ref WebhooksFunctionRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !GetAtt WebhooksFunction.Arn

  # Not one of SAM's events, which would let the role read every stream in the AWS account.
  # By default a batch that fails is retried for as long as the stream keeps it, which is 24 hours.
  AuditStream:
    Type: AWS::Lambda::EventSourceMapping
    DependsOn: WebhooksInvokePolicy
    Properties:
      EventSourceArn: !GetAtt AuditTable.StreamArn
      FunctionName: !Ref WebhooksFunction
      StartingPosition: TRIM_HORIZON
      BisectBatchOnFunctionError: true
      FilterCriteria:
        Filters:
          - Pattern: '{"eventName": ["INSERT"]}'

  # IAM judges a transaction by the actions inside it: TransactGetItems needs GetItem.
  ReadPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:GetItem
            Resource: [!GetAtt AccessTable.Arn, !GetAtt ContentTable.Arn, !GetAtt UsageTable.Arn]
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !GetAtt ContentTable.Arn
          - Effect: Allow
            Action: dynamodb:BatchGetItem
            Resource: [!GetAtt ContentTable.Arn, !GetAtt VersionsTable.Arn]

  WritePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - dynamodb:GetItem
              - dynamodb:BatchGetItem
              - dynamodb:Query
              - dynamodb:ConditionCheckItem
              - dynamodb:PutItem
              - dynamodb:UpdateItem
              - dynamodb:DeleteItem
              - dynamodb:BatchWriteItem
            Resource: [!GetAtt AccessTable.Arn, !GetAtt ContentTable.Arn, !GetAtt VersionsTable.Arn]
          - Effect: Allow
            Action: [dynamodb:PutItem, dynamodb:Query]
            Resource: !GetAtt AuditTable.Arn
          - Effect: Allow
            Action: [dynamodb:BatchGetItem, dynamodb:Query]
            Resource: !GetAtt UsageTable.Arn
          - Effect: Allow
            Action: [ssm:PutParameter, ssm:DeleteParameter]
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/apistash/${AWS::StackName}/*

  AccessTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: true
      TimeToLiveSpecification: {AttributeName: discard_at, Enabled: true}

  ContentTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: true

  VersionsTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: true

  AuditTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: true
      StreamSpecification: {StreamViewType: NEW_IMAGE}

  UsageTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: true
      TimeToLiveSpecification: {AttributeName: discard_at, Enabled: true}

  UsageLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  FunctionLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # The AWS account has one policy, of limited size, that lets the gateway write to log groups.
  # Once it is full, only groups under /aws/vendedlogs/ can be added.
  AccessLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Retain
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/apistash/${AWS::StackName}/access
      RetentionInDays: !Ref LogRetentionDays

  # Over MCP a failure is HTTP 200, so the gateway's own metrics would miss it.
  InternalErrors:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref FunctionLogs
      FilterPattern: '{ $.level = "ERROR" && $.outcome = "internal_error" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "apistash/${AWS::StackName}", MetricName: InternalErrors, MetricValue: "1"}

  # The gateway throttles with 429, and so does Lambda, though the caller then gets a 5xx.
  # A 429 that a function gave is a Connection past its own limit, which is no fault of the stack.
  ThrottledRequests:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref AccessLogs
      FilterPattern: >-
        { ($.status = "429" && $.lambda_status != "200") || $.lambda_status = "429" }
      MetricTransformations:
        - {MetricNamespace: !Sub "apistash/${AWS::StackName}", MetricName: ThrottledRequests, MetricValue: "1"}

  # An HTTP API's timeout is a 503. A 502 comes from a Custom Tool's server, and not from this stack.
  FailedRequests:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref AccessLogs
      FilterPattern: >-
        { ($.status = "500" || $.status = "503" || $.status = "504") && $.lambda_status != "429" }
      MetricTransformations:
        - {MetricNamespace: !Sub "apistash/${AWS::StackName}", MetricName: FailedRequests, MetricValue: "1"}

  DownReceivers:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref FunctionLogs
      FilterPattern: '{ $.receiver = "down" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "apistash/${AWS::StackName}", MetricName: DownReceivers, MetricValue: "1"}

  InternalErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Calls are answered with internal_error.
      Namespace: !Sub apistash/${AWS::StackName}
      MetricName: InternalErrors
      Statistic: Sum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  FailedRequestsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function failed, crashed or ran out of time.
      Namespace: !Sub apistash/${AWS::StackName}
      MetricName: FailedRequests
      Statistic: Sum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  ThrottledRequestsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: API Gateway or Lambda is turning requests away.
      Namespace: !Sub apistash/${AWS::StackName}
      MetricName: ThrottledRequests
      Statistic: Sum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  ThrottledReadsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: DynamoDB is throttling the table whose headers every call reads.
      Namespace: AWS/DynamoDB
      MetricName: ReadThrottleEvents
      Dimensions: [{Name: TableName, Value: !Ref ContentTable}]
      Statistic: Sum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  UsageErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The usage function keeps failing, so calls may go uncounted.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref UsageFunction}]
      Statistic: Sum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  WebhookErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The webhooks function keeps failing, so messages wait.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref WebhooksFunction}]
      Statistic: Sum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  # Its period is longer than the longest back-off, so it stays on between two tries.
  DownReceiversAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A webhook has not been able to deliver for an hour.
      Namespace: !Sub apistash/${AWS::StackName}
      MetricName: DownReceivers
      Statistic: Sum
      Period: 1800
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  LatencyAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: For 15 minutes, one request in ten has taken over two seconds.
      Namespace: AWS/ApiGateway
      MetricName: Latency
      Dimensions: [{Name: ApiId, Value: !Ref Api}]
      ExtendedStatistic: p90
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2000
      EvaluationPeriods: 3
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  Overview:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub >-
        {"widgets": [
        {"type": "alarm", "x": 0, "y": 0, "width": 24, "height": 3, "properties": {"title":
        "Alarms", "alarms": ["${InternalErrorsAlarm.Arn}", "${FailedRequestsAlarm.Arn}",
        "${ThrottledRequestsAlarm.Arn}", "${ThrottledReadsAlarm.Arn}", "${LatencyAlarm.Arn}",
        "${UsageErrorsAlarm.Arn}", "${WebhookErrorsAlarm.Arn}", "${DownReceiversAlarm.Arn}"]}},
        {"type": "metric", "x": 0, "y": 3, "width": 12, "height": 6, "properties": {"title":
        "Requests", "region": "${AWS::Region}", "stat": "Sum", "metrics": [["AWS/ApiGateway",
        "Count", "ApiId", "${Api}"], ["AWS/ApiGateway", "4xx", "ApiId", "${Api}"],
        ["AWS/ApiGateway", "5xx", "ApiId", "${Api}"]]}},
        {"type": "metric", "x": 12, "y": 3, "width": 12, "height": 6, "properties": {"title":
        "Latency in milliseconds", "region": "${AWS::Region}", "metrics": [["AWS/ApiGateway",
        "Latency", "ApiId", "${Api}", {"stat": "p50"}], ["AWS/ApiGateway", "Latency", "ApiId",
        "${Api}", {"stat": "p99"}]]}},
        {"type": "log", "x": 0, "y": 9, "width": 12, "height": 6, "properties": {"title": "Most
        loaded Agents", "region": "${AWS::Region}", "view": "table", "query": "SOURCE
        '${FunctionLogs}' | filter tool = 'bootstrap' and ispresent(agent) | stats count(*) as
        loads by account, agent | sort loads desc | limit 25"}},
        {"type": "log", "x": 12, "y": 9, "width": 12, "height": 6, "properties": {"title": "Most
        loaded conditional components", "region": "${AWS::Region}", "view": "table", "query":
        "SOURCE '${FunctionLogs}' | filter tool = 'agent_context' and ispresent(agent) | fields
        jsonParse(@message) as call | unnest call.components into component | stats count(*) as
        loads by account, agent, component | sort loads desc | limit 25"}},
        {"type": "log", "x": 0, "y": 15, "width": 12, "height": 6, "properties": {"title": "Calls
        by tool and outcome", "region": "${AWS::Region}", "view": "table", "query": "SOURCE
        '${FunctionLogs}' | filter message = 'call' | stats count(*) as calls, pct(duration_ms,
        99) as p99_ms by tool, outcome | sort calls desc"}},
        {"type": "log", "x": 12, "y": 15, "width": 12, "height": 6, "properties": {"title":
        "Latest internal errors", "region": "${AWS::Region}", "view": "table", "query": "SOURCE
        '${FunctionLogs}' | filter level = 'ERROR' | fields request_id, tool, error | sort
        @timestamp desc | limit 25"}}
        ]}

Outputs:
  ApiUrl:
    Description: The value for APISTASH_URL. MCP clients add /mcp.
    Value: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  AccessTable:
    Value: !Ref AccessTable
  ContentTable:
    Value: !Ref ContentTable
  VersionsTable:
    Value: !Ref VersionsTable
  AuditTable:
    Value: !Ref AuditTable
  UsageTable:
    Value: !Ref UsageTable
  FunctionLogs:
    Description: The log group of every function but usage.
    Value: !Ref FunctionLogs
  UsageLogs:
    Description: The log group of the usage function.
    Value: !Ref UsageLogs
  AccessLogs:
    Description: The gateway's log group.
    Value: !Ref AccessLogs
