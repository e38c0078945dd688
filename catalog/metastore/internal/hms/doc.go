// Package hms holds the structures of the Hive Metastore's Thrift protocol, generated from hms.thrift.
package hms

//go:generate thrift --gen go:skip_remote -out .. hms.thrift
//go:generate rm GoUnusedProtection__.go hms-consts.go
//go:generate gofmt -w hms.go
