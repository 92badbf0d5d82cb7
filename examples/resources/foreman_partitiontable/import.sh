# By id or name.
terraform import foreman_partitiontable.whole_disk 'Whole disk'
