// The life of one cluster and its pool, through every operation that acksim implements.
'use strict';
const assert = require('assert/strict');

const region = 'cn-hangzhou';
const [oldVersion, newVersion] = ['1.33.3-aliyun.1', '1.34.1-aliyun.1'];

module.exports = async function scenario(call, control) {
  const wait = () => control('POST', 'clock', { advance: '61m' });
  async function expectTask(id, state) {
    await wait();
    const task = await call('DescribeTaskInfo', id);
    assert.equal(task.state, state, JSON.stringify(task));
  }
  async function run(...args) {
    const reply = await call(...args);
    const task = reply?.task_id ?? reply?.taskId;
    await (task ? expectTask(task, 'success') : wait());
    return reply;
  }
  const tools = { call, control, run, wait, expectTask };

  const cluster = await clusters(tools);
  await tags(tools, cluster);
  await addons(tools, cluster);
  await pools(tools, cluster);
  await run('DeleteCluster', cluster, { retain_resources: ['lb-1'], delete_options: [{ resource_type: 'SLB', delete_mode: 'retain' }] });
  assert.deepEqual((await call('DescribeClustersV1')).clusters, []);
};

async function clusters({ call, run }) {
  assert.equal((await call('DescribeUserQuota')).cluster_quota, 100);
  assert.ok((await call('CheckServiceRole', { roles: [{ name: 'AliyunCSDefaultRole' }] })).roles[0].granted);
  const [version] = await call('DescribeKubernetesVersionMetadata', {
    Region: region, ClusterType: 'ManagedKubernetes', KubernetesVersion: oldVersion, QueryUpgradableVersion: true,
  });
  assert.deepEqual(version.upgradable_versions, [newVersion]);

  const { cluster_id: c } = await call('CreateCluster', {
    name: '生产-1', region_id: region, cluster_type: 'ManagedKubernetes', kubernetes_version: oldVersion, vpcid: 'vpc-1', vswitch_ids: ['vsw-a', 'vsw-b'],
    service_cidr: '172.21.0.0/20', pod_vswitch_ids: ['vsw-c'], addons: [{ name: 'terway-eniip' }], rrsa_config: { enabled: true },
    control_plane_endpoints_config: { load_balancers_config: [{ endpoint_type: 'public' }] },
  });
  assert.equal((await call('DescribeClusterDetail', c)).state, 'initial');
  assert.equal((await run('DescribeClustersForRegion', region, { name: '生产', page_size: 50 })).clusters[0].cluster_id, c);
  assert.deepEqual((await call('DescribeClustersV1', { name: 'a b*~' })).clusters, []);
  assert.equal((await call('DescribeClustersV1', { region_id: region })).page_info.total_count, 1);

  await run('MigrateCluster', c);
  await run('ModifyCluster', c, {
    cluster_name: 'prod', maintenance_window: { enable: true, maintenance_time: '03:00:00Z' },
    api_server_custom_cert_sans: { action: 'append', subject_alternative_names: ['api.example'] },
  });
  await run('UpdateKMSEncryption', c, { disable_encryption: false, kms_key_id: 'key-1' });
  const detail = await call('DescribeClusterDetail', c);
  assert.deepEqual([detail.name, detail.cluster_spec, detail.extra_sans], ['prod', 'ack.pro.small', ['api.example']]);
  assert.equal(JSON.parse(detail.meta_data).Capabilities.EncryptionKMSKeyId, 'key-1');

  await run('UpdateControlPlaneLog', c, { components: ['apiserver'], log_ttl: '7' });
  assert.equal((await call('CheckControlPlaneLogEnable', c)).log_ttl, '7');
  await run('UpdateClusterAuditLogConfig', c, { disable: false });
  assert.equal((await call('GetClusterAuditProject', c)).sls_project_name, `k8s-log-${c}`);
  assert.match((await call('DescribeClusterUserKubeconfig', c, { TemporaryDurationMinutes: 60 })).config, /client-certificate-data/);
  return c;
}

async function tags({ call, run }, c) {
  const target = { region_id: region, resource_type: 'CLUSTER', resource_ids: [c] };
  await run('ModifyClusterTags', c, { body: [{ key: 'a b', value: '1' }] });
  await call('TagResources', { ...target, tags: [{ key: 'team/name', value: 'web' }] });
  await call('UntagResources', { ...target, tag_keys: ['a b'] });
  const listed = (await call('ListTagResources', target)).tag_resources.tag_resource;
  assert.deepEqual(listed.map((tag) => tag.tag_key), ['team/name', 'ack.aliyun.com']);
}

async function addons({ call, run }, c) {
  const name = 'ack-node-problem-detector';
  assert.equal((await call('DescribeAddon', name, { cluster_id: c, version: 'v1.1.0' })).newer_versions[0].version, 'v1.2.0');
  await run('InstallClusterAddons', c, { body: [{ name, version: 'v1.1.0' }, { name: 'gatekeeper', version: 'v1.2.0' }] });
  await run('UpgradeClusterAddons', c, { body: [{ component_name: name, next_version: 'v1.2.0', policy: 'overwrite' }] });
  await run('ModifyClusterAddon', c, name, { config: '{"replicas":2}' });
  const instance = await call('GetClusterAddonInstance', c, name);
  assert.deepEqual([instance.version, JSON.parse(instance.config).replicas], ['v1.2.0', 2]);
  await run('UnInstallClusterAddons', c, { addons: [{ name: 'gatekeeper' }] });
  await run('CreateAutoscalingConfig', c, { scan_interval: '30s', scale_down_enabled: false });
  const names = (await call('ListClusterAddonInstances', c)).addons.map((addon) => addon.name);
  assert.ok(names.includes('goatscaler') && !names.includes('gatekeeper'), names.join());
}

async function pools({ call, control, run, expectTask }, c) {
  const { nodepool_id: p } = await run('CreateClusterNodePool', c, {
    nodepool_info: { name: 'web' },
    scaling_group: {
      desired_size: 3, instance_types: ['ecs.g7.xlarge'], vswitch_ids: ['vsw-a'], login_password: 'Dummy-1234',
      data_disks: [{ category: 'cloud_essd', size: 100, encrypted: 'true', auto_format: true }], tags: [{ key: 'team', value: 'web' }],
    },
    kubernetes_config: { labels: [{ key: 'tier', value: 'web' }], taints: [{ key: 'dedicated' }], user_data: 'ZWNobw==' },
    management: { enable: true },
    node_config: { kubelet_configuration: { maxPods: 64, evictionHard: { 'memory.available': '1Gi' } } },
  });
  await run('ModifyClusterNodePool', c, p, { scaling_group: { desired_size: 4 }, kubernetes_config: { labels: [] }, update_nodes: true });
  await run('ModifyNodePoolNodeConfig', c, p, { containerd_config: { limitCore: 0 }, os_config: { sysctl: { 'vm.swappiness': '1' } } });
  await run('CreateNodePoolComponentInstances', c, p, { components: [{ name: 'agent', version: '1' }] });
  await run('UpdateNodePoolComponentInstance', c, p, 'agent', { version: '2', config: { envs: [{ name: 'A', value: 'b' }] } });
  assert.equal((await call('ListNodePoolComponentInstances', c, p, { max_results: 5 })).component_instances[0].version, '2');
  const detail = await call('DescribeClusterNodePoolDetail', c, p);
  assert.deepEqual([detail.status.serving_nodes, detail.kubernetes_config.labels, detail.node_config.containerd_config], [4, [], { limitCore: 0 }]);
  assert.equal((await call('DescribeClusterNodePools', c, { NodepoolName: 'web' })).nodepools.length, 1);
  await run('DeleteNodePoolComponentInstance', c, p, 'agent', { max_parallelism: 2 });
  await run('InstallNodePoolComponents', c, p, { components: [{ name: 'older', config: { customConfig: { level: '1' } } }] });
  assert.ok((await run('UpdateNodePoolComponent', c, p, { name: 'older', version: '2', rollingPolicy: { maxParallelism: 2 } })).taskId);
  const [older] = (await call('ListNodePoolComponentInstances', c, p)).component_instances;
  assert.deepEqual([older.version, older.config], ['2', { custom_config: { level: '1' } }]);

  await run('UpgradeCluster', c, { next_version: newVersion, master_only: true });
  const { task_id: upgrade } = await call('UpgradeClusterNodepool', c, p, { kubernetes_version: newVersion, rolling_policy: { max_parallelism: 1 } });
  await call('PauseTask', upgrade);
  await expectTask(upgrade, 'paused');
  await call('ResumeTask', upgrade);
  await call('CancelTask', upgrade);
  await expectTask(upgrade, 'canceled');

  const { nodes } = await call('DescribeClusterNodes', c, { nodepool_id: p, pageSize: '100' });
  await run('RemoveNodePoolNodes', c, p, { instance_ids: nodes.slice(2).map((node) => node.instance_id), drain_node: true, release_node: true });
  assert.equal((await call('DescribeClusterNodePoolDetail', c, p)).scaling_group.desired_size, 2);

  await control('POST', 'taskFailures', { count: 1, code: 'Busy' });
  await expectTask((await call('DeleteClusterNodepool', c, p, { force: true })).task_id, 'fail');
  assert.equal((await call('DescribeClusterTasks', c, { page_size: 5 })).tasks[0].error.code, 'Busy');
  await run('DeleteClusterNodepool', c, p, { force: true });
}
