"""Two stages of equal tasks. All the work is SQL, so executors start no Python."""

from pyspark.sql import SparkSession

session: SparkSession = SparkSession.builder.appName("lab").getOrCreate()
session.range(0, 4_000_000, numPartitions=40).selectExpr("md5(string(id)) AS hash").selectExpr(
    "left(hash, 2) AS prefix"
).groupBy("prefix").count().collect()
session.stop()
