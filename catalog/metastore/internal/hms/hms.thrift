// The structures of the Hive Metastore's protocol that the driver uses; ../../methods.go lists the calls.
// Fields that are left out here survive an alter, because it patches the bytes that the server sent.

namespace go hms

struct FieldSchema {
  1: string name
  2: string type
  3: optional string comment
}

struct Database {
  1: string name
  2: optional string description
  3: optional string locationUri
  4: map<string, string> parameters
  6: optional string ownerName
  7: optional i32 ownerType
  8: optional string catalogName
}

struct SerDeInfo {
  2: optional string serializationLib
  3: map<string, string> parameters
}

struct Order {
  1: string col
  2: i32 order // 1 is ascending
}

struct StorageDescriptor {
  1: list<FieldSchema> cols
  2: optional string location
  3: optional string inputFormat
  4: optional string outputFormat
  6: i32 numBuckets
  7: optional SerDeInfo serdeInfo
  8: list<string> bucketCols
  9: list<Order> sortCols
  10: map<string, string> parameters
}

struct Table {
  1: string tableName
  2: string dbName
  3: optional string owner
  4: i32 createTime
  7: optional StorageDescriptor sd
  8: list<FieldSchema> partitionKeys
  9: map<string, string> parameters
  10: optional string viewOriginalText
  11: optional string viewExpandedText
  12: string tableType
  17: optional string catName
}

struct Partition {
  1: list<string> values
  2: string dbName
  3: string tableName
  4: i32 createTime
  6: optional StorageDescriptor sd
  7: map<string, string> parameters
  9: optional string catName
}

struct EnvironmentContext {
  1: map<string, string> properties
}

struct ClientCapabilities {
  1: list<i32> values
}

struct GetTableRequest {
  1: string dbName
  2: string tblName
  3: optional ClientCapabilities capabilities
  4: optional string catName
}

struct AddPartitionsRequest {
  1: string dbName
  2: string tblName
  3: list<Partition> parts
  4: bool ifNotExists
  5: bool needResult
  6: optional string catName
}

struct RequestPartsSpec {
  1: list<string> names
}

struct DropPartitionsRequest {
  1: string dbName
  2: string tblName
  3: RequestPartsSpec parts
  4: bool deleteData
  5: bool ifExists
  8: bool needResult
  9: optional string catName
}

struct BooleanStats {
  1: i64 numTrues
  2: i64 numFalses
  3: i64 numNulls
}

struct LongStats {
  1: optional i64 lowValue
  2: optional i64 highValue
  3: i64 numNulls
  4: i64 numDVs
}

struct DoubleStats {
  1: optional double lowValue
  2: optional double highValue
  3: i64 numNulls
  4: i64 numDVs
}

// Of text, and without numDVs of binary.
struct LengthStats {
  1: i64 maxColLen
  2: double avgColLen
  3: i64 numNulls
  4: optional i64 numDVs
}

struct Decimal {
  1: binary unscaled
  3: i16 scale
}

struct DecimalStats {
  1: optional Decimal lowValue
  2: optional Decimal highValue
  3: i64 numNulls
  4: i64 numDVs
}

// Days for a date, seconds for a timestamp.
struct Time {
  1: i64 sinceEpoch
}

struct TimeStats {
  1: optional Time lowValue
  2: optional Time highValue
  3: i64 numNulls
  4: i64 numDVs
}

// A union on the server.
struct ColumnStatisticsData {
  1: optional BooleanStats booleanStats
  2: optional LongStats longStats
  3: optional DoubleStats doubleStats
  4: optional LengthStats stringStats
  5: optional LengthStats binaryStats
  6: optional DecimalStats decimalStats
  7: optional TimeStats dateStats
  8: optional TimeStats timestampStats
}

struct ColumnStatisticsObj {
  1: string colName
  2: string colType
  3: required ColumnStatisticsData statsData
}

struct ColumnStatisticsDesc {
  1: bool isTblLevel
  2: string dbName
  3: string tableName
  6: optional string catName
}

struct ColumnStatistics {
  1: ColumnStatisticsDesc statsDesc
  2: list<ColumnStatisticsObj> statsObj
  4: string engine
}

struct TableStatsRequest {
  1: string dbName
  2: string tblName
  3: list<string> colNames
  4: optional string catName
  6: string engine
}
