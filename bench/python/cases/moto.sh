# packages: moto=5.1.22
# app: moto
port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
export AWS_ENDPOINT_URL=http://127.0.0.1:$port AWS_EC2_METADATA_DISABLED=true AWS_DEFAULT_REGION=us-east-1
export AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing
# A background process ignores SIGINT unless it is reset.
env --default-signal=INT moto_server -H 127.0.0.1 -p "$port" > server.log 2>&1 &
server=$!
trap 'kill $server 2>/dev/null || true' EXIT
curl -fsS -o /dev/null --retry 90 --retry-delay 1 --retry-connrefused "$AWS_ENDPOINT_URL/moto-api/"
python - <<'P'
import boto3
from botocore.exceptions import ClientError

s3 = boto3.client("s3")
s3.create_bucket(Bucket="shop")
s3.put_bucket_versioning(Bucket="shop", VersioningConfiguration={"Status": "Enabled"})
s3.put_object(Bucket="shop", Key="a/b.txt", Body=b"anvil", Tagging="kind=tool")
assert s3.get_object(Bucket="shop", Key="a/b.txt", Range="bytes=0-1")["Body"].read() == b"an"
s3.list_objects_v2(Bucket="shop")
try:
    s3.get_object(Bucket="shop", Key="absent")
except ClientError as error:
    assert error.response["Error"]["Code"] == "NoSuchKey"

sqs = boto3.client("sqs")
queue = sqs.create_queue(QueueName="orders")["QueueUrl"]
sqs.send_message(QueueUrl=queue, MessageBody="one anvil")
assert sqs.receive_message(QueueUrl=queue)["Messages"]

tables = boto3.client("dynamodb")
tables.create_table(TableName="items", BillingMode="PAY_PER_REQUEST",
                    KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
                    AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}])
tables.put_item(TableName="items", Item={"id": {"S": "1"}, "price": {"N": "9"}})
assert tables.scan(TableName="items")["Count"] == 1

kms = boto3.client("kms")
key = kms.create_key()["KeyMetadata"]["KeyId"]
assert kms.decrypt(CiphertextBlob=kms.encrypt(KeyId=key, Plaintext=b"x")["CiphertextBlob"])["Plaintext"] == b"x"
acm = boto3.client("acm")
acm.describe_certificate(CertificateArn=acm.request_certificate(DomainName="shop.example")["CertificateArn"])
boto3.client("sts").get_caller_identity()
P
curl -fsS -F key=form.txt -F file=@server.log "$AWS_ENDPOINT_URL/shop"
curl -fsS -X OPTIONS -H 'Origin: http://localhost' -H 'Access-Control-Request-Method: GET' "$AWS_ENDPOINT_URL/moto-api/"
curl -fsS -X POST "$AWS_ENDPOINT_URL/moto-api/reset"
kill -INT $server
wait $server
