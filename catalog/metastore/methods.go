package metastore

import (
	"strings"

	"github.com/hivedriver/hive/hiveerr"
)

// method is a call of the metastore. Each exists from Hive 2.3 to 4.x.
type method struct {
	name string
	// reads says that the call changes nothing, so it is safe to repeat.
	reads bool
	// throws holds the meaning of each exception, in the order in which the call declares them.
	throws []hiveerr.Code
}

// The meanings of the server's exceptions.
const (
	missing = hiveerr.NotFound      // NoSuchObjectException
	exists  = hiveerr.AlreadyExists // AlreadyExistsException
	refused = hiveerr.Invalid       // InvalidObjectException, InvalidOperationException, InvalidInputException
	failed  = hiveerr.IO            // MetaException
)

func reading(name string, throws ...hiveerr.Code) method { return method{name, true, throws} }

func changing(name string, throws ...hiveerr.Code) method { return method{name, false, throws} }

var (
	setUGI = reading("set_ugi", failed)

	getDatabases   = reading("get_databases", failed)
	getDatabase    = reading("get_database", missing, failed)
	createDatabase = changing("create_database", exists, refused, failed)
	alterDatabase  = changing("alter_database", failed, missing)
	dropDatabase   = changing("drop_database", missing, refused, failed)

	getTables   = reading("get_all_tables", failed)
	getTable    = reading("get_table_req", failed, missing)
	createTable = changing("create_table_with_environment_context", exists, refused, failed, missing)
	alterTable  = changing("alter_table_with_environment_context", refused, failed)
	dropTable   = changing("drop_table", missing, failed)

	getPartitionNames        = reading("get_partition_names", failed, failed) // the order differs by version
	getLeadingPartitionNames = reading("get_partition_names_ps", failed, missing)
	getPartitions            = reading("get_partitions_by_names", failed, missing)
	addPartitions            = changing("add_partitions_req", refused, exists, failed)
	alterPartitions          = changing("alter_partitions_with_environment_context", refused, failed)
	dropPartitions           = changing("drop_partitions_req", missing, failed)

	getStatistics = reading("get_table_statistics_req", missing, failed)
	setStatistics = changing("update_table_column_statistics", missing, refused, failed, refused)
)

// result returns what a reply holds: the result in field 0, or an exception in another.
func (m method) result(reply object) (value, error) {
	for id, exception := range reply {
		if id == 0 {
			continue
		}
		code := failed
		if id > 0 && int(id) <= len(m.throws) {
			code = m.throws[id-1]
		}
		return value{}, m.failure(code, exception.fields()[1].text())
	}
	return reply[0], nil
}

func (m method) failure(code hiveerr.Code, message string) error {
	for _, sign := range []string{"AccessControlException", "AuthorizationException", "Permission denied"} {
		if strings.Contains(message, sign) {
			code = hiveerr.Permission
		}
	}
	message, _, _ = strings.Cut(message, "\n\tat ")
	return hiveerr.New(code, "the metastore refused %s: %.1000s", m.name, message)
}
